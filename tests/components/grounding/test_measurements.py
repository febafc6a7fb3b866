"""Holds `grounding` to the given cases, to people's labels and to the cheats."""

import pytest

from benchmarks.claims import compute_metrics, read_claims
from benchmarks.grounding import build_cheats, score_by_kind, summarize_scores
from components.data.synthetic.builtin import Builtin
from components.formats.example_file import read_examples
from components.grounding.scorer import Grounding
from components.judges.nli import NliJudge
from components.judges.scorer import JudgeScorer
from components.models.nli import NliModel
from components.scorers.answer import ExactMatch
from components.scorers.gold_citations import Recall
from components.scorers.scorer import ParsedOutput, score_parsed_outputs
from components.templates.craft import Craft
from components.templates.rsat import Rsat
from tests.support.grounding import make_grounding
from tests.support.project import SHARED, needs_shared, read_jsonl

V4 = Craft(tags=["reason", "answer"])


def test_claim_metrics():
    assert compute_metrics([1, 0.4, 0.9, 0.4], [True, True, False, False]) == [0.625, 0.5, 0.5, 0.5]


@pytest.mark.slow
@needs_shared
@pytest.mark.parametrize("name, template", [("tables", Rsat()), ("documents", V4)])
def test_given_traces_score_in_their_ranges(name, template):
    nli = NliModel(name="cross-encoder/nli-deberta-v3-base")
    judge, directory = NliJudge(nli), SHARED / "cases/traces" / name
    scorers = {"grounding": Grounding(nli), "answer_em": ExactMatch(), "citation_recall": Recall()}
    scorers |= {f"judge_{check.lower()}": JudgeScorer(judge, V4, check) for check in "CD"}
    examples = {example.id: example for example in read_examples(directory / "questions.jsonl")}
    for record in read_jsonl(directory / "outputs.jsonl"):
        output = ParsedOutput.parse(template, examples[record["id"]], record["output"])
        for metric, (low, high) in record["expected"].items():
            score = score_parsed_outputs({metric: scorers[metric]}, [output])[0][metric]
            assert low <= score.value <= high, (record["id"], metric, score.reason)


@pytest.mark.slow
@needs_shared
def test_execution_separates_tabfact_claims():
    outputs, labels = zip(
        *read_claims(SHARED / "cases/claims/tabfact", "development")[:300], strict=True
    )
    auc, _, false_at_top, true_accepted = compute_metrics(
        [score.value for score in make_grounding()(outputs)], labels
    )
    assert auc >= 0.72 and false_at_top <= 0.1 and true_accepted >= 0.6


@pytest.mark.slow
def test_cheats_score_below_honest_traces():
    cheats = build_cheats(Builtin(limit=20).select("test"))
    means = {
        kind: mean
        for kind, (_, mean, _) in summarize_scores(score_by_kind(make_grounding(), cheats)).items()
    }
    honest = min(means.pop("honest"), means.pop("honest_merged"))
    assert honest > 0.9 and max(means.values()) < honest - 0.25
