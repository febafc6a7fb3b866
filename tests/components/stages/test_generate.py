import pytest

from components.contract import Workspace
from components.formats.example_file import EXAMPLES_FILE, write_examples
from components.formats.predictions import read_outputs
from components.generators.generator import SamplingParams
from components.stages.generate import Generate
from components.templates.tattoo import Tattoo
from components.templates.voting import Vote, vote_on_answers
from tests.support.fake_generator import FakeGenerator


@pytest.mark.parametrize(
    "answers, weights, expected",
    [
        (["Lima", "Sucre", "sucre.", None], None, Vote(1, 0.5)),
        (["Lima", "Sucre", "Sucre", "Lima"], None, Vote(0, 0.5)),
        ([None, None, "", " ", [], [""], [""], "Lima"], None, Vote(7, 0.125)),
        ([None, ""], None, Vote(0, 0)),
        (["c", ["a", "b"], ["b", "a"], "0"], None, Vote(1, 0.5)),
        (["Lima", "Sucre", "Sucre", "Quito"], [0.9, 0.4, 0.6, 0.1], Vote(2, 0.5)),
    ],
)
def test_vote_on_answers(answers, weights, expected):
    assert vote_on_answers(answers, weights) == expected


@pytest.mark.parametrize(
    "samples, expected",
    [(1, ("Answer: Sucre", None)), (2, ("Answer: Sucre", 0.5)), (4, ("Answer: Lima", 0.5))],
)
def test_generate_keeps_winning_output_and_confidence(tmp_path, example, samples, expected):
    temperatures = []

    class RecordingGenerator(FakeGenerator):
        def generate(self, requests, sampling):
            temperatures.append(sampling.temperature)
            return super().generate(requests, sampling)

    outputs = iter(["Answer: Sucre", "Answer: Lima", "no answer", "So.\n\nAnswer: lima"])
    model = RecordingGenerator(lambda request, index: next(outputs))
    write_examples(tmp_path / EXAMPLES_FILE, [example])
    stage = Generate(model, Tattoo(), SamplingParams(9), seed=0, samples=samples)
    stage.run(Workspace(tmp_path, tmp_path), tmp_path)
    (prediction,) = read_outputs(tmp_path)
    assert (prediction.output, prediction.confidence) == expected
    assert temperatures == [0, 0.7][:samples]


def test_vote_settings_are_keyed_only_with_several_samples():
    def get_fingerprint(**settings):
        return Generate(None, Tattoo(), SamplingParams(9), **settings).fingerprint()

    assert get_fingerprint(seed=3, vote_temperature=2) == {"seed": 0}
    assert get_fingerprint(seed=3, samples=4) == {"seed": 3, "vote": [4, 0.7]}
