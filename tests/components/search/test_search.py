"""Each search method, against a fake policy whose best path is known."""

from collections import Counter
from dataclasses import dataclass, field, replace
from unittest.mock import Mock

import pytest
import torch
from transformers import AutoModelForTokenClassification

from components.contract import UserError, Workspace
from components.formats.example_file import EXAMPLES_FILE, write_examples
from components.generators.generator import SamplingParams
from components.records import Step, Trace
from components.scorers.answer import ExactMatch
from components.search.methods import Beam, BestOfN, BestPossible, Dvts, Greedy, MajorityVote
from components.search.prm import Prm
from components.search.step_scorer import StepCase, StepScore, StepScorer
from components.stages.search import Search
from components.templates.craft import Craft
from components.templates.rsat import Rsat
from components.templates.tattoo import Tattoo
from tests.support.fake_generator import FakeGenerator
from tests.support.project import read_jsonl

# The highest-scoring first step leads to a wrong answer, so finding Lima takes two beams.
PATHS = [
    (["Shiny", "Dull"], "Quito"),
    (["Plain", "Good"], "Lima"),
    (["Poor", "Fair"], "Sucre"),
    (["Poor", "Dull"], "Sucre"),
]
STEP_VALUES = {
    "Shiny": 0.9,
    "Plain": 0.8,
    "Poor": 0.3,
    "Good": 1,
    "Fair": 0.5,
    "Dull": 0.1,
    "Answer": 0.5,
}


@dataclass
class FakeStepScorer(StepScorer):
    batches: list = field(default_factory=list)

    def score_steps(self, cases):
        self.batches.append([(case.example.id, *(s.text for s in case.steps)) for case in cases])
        return [
            StepScore(STEP_VALUES[c.steps[-1].text.split(":")[0].strip(".")], tokens=10)
            for c in cases
        ]


def make_policy(template, paths=PATHS, **options):
    citations = [1] if isinstance(template, Craft) else [(0, 0)]
    outputs = [
        path
        if isinstance(path, str)
        else template.target(Trace([Step(f"{s}.", citations) for s in path[0]], path[1]))
        for path in paths
    ]

    def reply(request, sample_index):
        matching = [output for output in outputs if output.startswith(request.prefix)]
        return matching[sample_index % len(matching)][len(request.prefix) :]

    return FakeGenerator(reply, **options)


def make_stage(generator, template, methods, n, scorer):
    return Search(
        policy=generator,
        template=template,
        sampling=SamplingParams(99, 1.0),
        step_scorer=scorer or FakeStepScorer(),
        methods=methods,
        n=n,
        aggregate="mean",
        max_steps=9,
        seed=0,
    )


def run_search(directory, examples, generator, template, methods, n, scorer=None):
    write_examples(directory / EXAMPLES_FILE, examples)
    (checkpoints := directory / "checkpoints").mkdir(exist_ok=True)
    stage = make_stage(generator, template, methods, n, scorer)
    stage.run(Workspace(directory, checkpoints), directory)
    return {r["method"]: r for r in read_jsonl(directory / "outputs.jsonl")}


METHODS = {
    "greedy": Greedy(),
    "majority": MajorityVote(),
    "best_possible": BestPossible(ExactMatch()),
    "best": BestOfN(),
    "weighted": BestOfN(weighted=True),
    "beam": Beam(4),
    "dvts": Dvts(4),
}


@pytest.mark.parametrize("reports_stop_suffix", [True, False])
@pytest.mark.parametrize("template", [Tattoo(), Rsat(), Craft(tags=["reason", "answer"])])
def test_methods_select_expected_answers(tmp_path, example, template, reports_stop_suffix):
    generator = make_policy(template, reports_stop_suffix=reports_stop_suffix)
    records = run_search(tmp_path, [example], generator, template, METHODS, [1, 4, 8])
    answers = {name: template.parse(record["output"]).answer for name, record in records.items()}
    assert answers == {
        **dict.fromkeys(
            ["greedy_1", "majority_1", "best_possible_1", "best_1", "weighted_1"], "Quito"
        ),
        **dict.fromkeys(["majority_4", "majority_8"], "Sucre"),
        **dict.fromkeys(["weighted_4", "weighted_8"], "Lima"),
        **dict.fromkeys(
            ["best_4", "best_8", "best_possible_4", "best_possible_8", "beam_8"], "Lima"
        ),
        **dict.fromkeys(["beam_4", "dvts_4", "dvts_8"], "Quito"),
    }


def test_weighted_best_of_n_sums_scores_by_answer(tmp_path, example):
    paths = [PATHS[1], *[PATHS[2]] * 3]
    records = run_search(tmp_path, [example], make_policy(Tattoo(), paths), Tattoo(), METHODS, [4])
    assert records["best_4"]["output"].endswith("Lima")
    assert records["weighted_4"]["output"].endswith("Sucre")


def test_dvts_trees_are_independent(tmp_path, example):
    policy = make_policy(Tattoo())
    seeds = []

    def reply(request, sample_index):
        """The second tree never samples the highest-scoring first step."""
        seeds.extend({request.seed} - set(seeds))
        return policy.reply(request, 1 if seeds.index(request.seed) == 1 else sample_index)

    records = run_search(
        tmp_path, [example], FakeGenerator(reply), Tattoo(), {"dvts": Dvts(4)}, [8]
    )
    assert records["dvts_8"]["output"].endswith("Lima")


def test_step_scores_are_cached_and_batched(tmp_path, example):
    scorer, generator = FakeStepScorer(), make_policy(Tattoo())
    examples = [replace(example, id=str(n)) for n in range(3)]
    records = run_search(tmp_path, examples, generator, Tattoo(), METHODS, [4, 8], scorer)
    assert set(Counter(key for batch in scorer.batches for key in batch).values()) == {1}
    assert all(len(batch) % 3 == 0 for batch in scorer.batches + generator.calls)
    assert sum(request.samples == 8 for call in generator.calls for request in call) == 3
    assert records["best_4"]["verifier_tokens"] == records["best_8"]["verifier_tokens"] == 110
    assert records["best_8"]["policy_tokens"] == 2 * records["majority_4"]["policy_tokens"] == 32
    assert records["best_8"]["reasoning_reward"] == pytest.approx((0.8 + 1 + 0.5) / 3)
    calls = len(generator.calls)
    run_search(tmp_path, examples, generator, Tattoo(), METHODS, [4, 8])
    assert len(generator.calls) == calls  # the second run resumes from the checkpoints


def test_finished_candidate_outranks_unfinished(tmp_path, example):
    paths = ["Good…", "Good.", "Good.", (["Dull"], "Sucre")]
    records = run_search(
        tmp_path, [example], make_policy(Tattoo(), paths), Tattoo(), METHODS | {"greedy": None}, [4]
    )
    assert {record["output"] for record in records.values()} == {"Dull.\n\nAnswer: Sucre"}


def test_tree_search_rejects_template_without_steps(tmp_path, example):
    with pytest.raises(UserError, match="beam needs a template that has steps"):
        run_search(tmp_path, [example], None, Craft(tags=["answer"]), METHODS, [4])


def test_prm_scores_are_independent_of_batch(policies, tokenizer, example, tmp_path):
    torch.manual_seed(0)
    AutoModelForTokenClassification.from_pretrained(policies["qwen2"]).save_pretrained(tmp_path)
    tokenizer.save_pretrained(tmp_path)
    prm = Prm(name=str(tmp_path), device="cpu")
    steps = [Step(text, []) for text in ("One\n\ntwo.", "Three <end>.", "Four.")]
    cases = [StepCase(replace(example, question="Who?\n\nWhy?"), steps[:n]) for n in (1, 2, 3)]
    batched = [score.value for score in prm.score_steps(cases)]
    assert batched == pytest.approx([prm.score_steps([case])[0].value for case in cases], abs=1e-5)
    assert len(set(batched)) == 3
    with pytest.raises(UserError, match="not a token classifier"):
        Prm(name=policies["qwen2"], device="cpu").score_steps(cases)


@pytest.mark.slow
def test_prm_reads_long_trace_in_a_window(policies, tokenizer, example, tmp_path):
    model = AutoModelForTokenClassification.from_pretrained(
        policies["qwen2"], max_position_embeddings=200
    )
    model.save_pretrained(tmp_path)
    tokenizer.save_pretrained(tmp_path)
    steps = [Step(f"Step {index} reads the row of Peru.", []) for index in range(40)]
    traces = [steps, steps[10:], steps[-1:], [Step("Peru " * 300, [])]]
    scores = Prm(name=str(tmp_path), device="cpu").score_steps(
        [StepCase(example, t) for t in traces]
    )
    assert scores[0].value == pytest.approx(scores[1].value, abs=1e-6)
    assert scores[0].value != pytest.approx(scores[2].value, abs=1e-6)
    assert (scores[3].value, scores[3].error_type) == (None, "too_long")


def test_unscored_step_is_excluded_from_the_mean(tmp_path, example):
    class PartialScorer(StepScorer):
        def score_steps(self, cases):
            return [StepScore(0.8 if len(case.steps) == 1 else None) for case in cases]

    generator = make_policy(Tattoo(), [PATHS[0], ([], "Lima")])
    methods = {"best": BestOfN()}
    record = run_search(tmp_path, [example], generator, Tattoo(), methods, [2], PartialScorer())[
        "best_2"
    ]
    assert [step["value"] for step in record["step_scores"]] == [0.8, None, None]
    assert record["reasoning_reward"] == 0.8


@pytest.mark.parametrize(("method", "expected"), [(MajorityVote(), False), (Beam(4), True)])
def test_preflight_checks_only_what_the_methods_need(method, expected):
    policy, scorer = Mock(), Mock()
    stage = make_stage(policy, Tattoo(), {"method": method}, [4], scorer)
    stage.preflight()
    policy.check_sampling.assert_called_once_with(stage.sampling, needs_continuation=expected)
    assert scorer.check_model.called == expected
