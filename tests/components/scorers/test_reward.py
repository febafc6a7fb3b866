import pytest
import torch
from transformers import AutoModelForSequenceClassification

from components.contract import UserError
from components.models.nli import NliModel, NliResult
from components.records import Step, Trace
from components.scorers.citations import CitationValidity, Parsimony
from components.scorers.scorer import ParsedOutput, score_parsed_outputs
from components.templates.rsat import Rsat
from tests.support import tiny
from tests.support.project import SHARED, make_job, needs_shared, read_jsonl, write_jsonl


@pytest.mark.slow
def test_published_weights_and_format_penalty(project, example):
    reward = make_job("exp=tiny", "reward.weights.checksum=0").config.get_instance("reward")
    output = Rsat().target(Trace([Step("It is Lima.", [(1, 2), (9, 9)])], "Lima"))
    outputs = [ParsedOutput.parse(Rsat(), example, text) for text in (output, "Lima")]
    parsed, broken = (
        {name: score.value for name, score in scores.items()}
        for scores in score_parsed_outputs(reward.terms, outputs)
    )
    assert reward.compute_total(parsed) == pytest.approx(
        1 + 0.3 * 0.5 + 0.5 * parsed["faithfulness"] + 0.2
    )
    assert (set(broken.values()), reward.compute_total(broken)) == ({0}, -1)
    assert reward.compute_total(parsed | {"faithfulness": None}) is None


def test_validity_and_parsimony(example):
    cells = [(row, column) for row in range(3) for column in range(3)]
    trace = Trace(
        [Step("a", cells[:3] * 2), Step("b", cells[:5]), Step("c", cells + [(-1, 0)])], ""
    )
    assert Parsimony().score(example, trace).value == pytest.approx((1 + 0.6 + 0) / 3)
    assert CitationValidity().score(example, trace).value == 20 / 21
    assert CitationValidity().score(example, Trace([], "")).value == 0


def test_entailment_uses_config_labels_and_is_batch_invariant(tiny_nli, tokenizer):
    pairs = [("The Team is Bay City. " * n, f"Wins are {n}.") for n in range(1, 6)]
    scores = NliModel(name=tiny_nli, device="cpu").score_entailment(pairs)
    model = AutoModelForSequenceClassification.from_pretrained(tiny_nli)
    for pair in pairs:
        with torch.no_grad():
            expected = model(**tokenizer(*pair, return_tensors="pt")).logits.softmax(-1)[0, 2]
        assert scores[pair] == pytest.approx(expected.item(), abs=1e-5)


def test_missing_entailment_label_raises(tmp_path, tokenizer):
    directory = tiny.save_nli(tmp_path, tokenizer, labels=["good", "bad"])
    with pytest.raises(UserError, match="no label 'entailment'"):
        NliModel(name=str(directory)).score_entailment([("a", "b")])


def test_pairs_are_cached(tiny_nli, monkeypatch):
    nli, batches = NliModel(name=tiny_nli), []
    monkeypatch.setattr(
        nli,
        "_compute_probabilities",
        lambda b: batches.append(len(b)) or [NliResult(0.5, 0.1)] * len(b),
    )
    nli.score_entailment([("a", "b"), ("a", "b"), ("c", "d")])
    assert nli.score_entailment([("c", "d"), ("e", "f")]) == {("c", "d"): 0.5, ("e", "f"): 0.5}
    assert batches == [2, 1]


@pytest.mark.slow
def test_long_premise_is_windowed_and_hypothesis_is_not_truncated():
    filler = " ".join(f"Shelf {number} holds paper." for number in range(130))
    late = (f"{filler} The capital of Peru is Lima.", "Lima is the capital of Peru.")
    too_long = ("Shelf 1 holds paper.", "Shelf 1 holds paper. " * 120 + "The moon is cheese.")
    scores = NliModel(name="cross-encoder/nli-deberta-v3-base").score_entailment([late, too_long])
    assert scores[late] > 0.8
    assert scores[too_long] == 0


@pytest.mark.slow
@needs_shared
def test_terms_match_published_values(project):
    cases = [c for c in read_jsonl(SHARED / "cases" / "cheats.jsonl") if "published" in c][::8]
    predictions = write_jsonl(project.directory / "cases.jsonl", cases)
    data = SHARED / "data" / "rsat_traces" / "rsat_sft_val.jsonl"
    output = project.run(
        "+exp=score", "data=file", f"data.path={data}", f"predictions={predictions}"
    )
    scored = read_jsonl(output / "predictions.jsonl")
    assert len(scored) == len(cases)
    for record in scored:
        actual = {name: record["scores"][name] for name in record["published"]}
        assert actual == pytest.approx(record["published"], abs=0.01)
