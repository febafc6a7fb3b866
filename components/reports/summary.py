"""Summarizes one method's predictions: means overall and by source, and counts of failures."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TypedDict

from components.formats.predictions import ScoredPrediction
from components.records import Example, Trace
from components.reports.intervals import Estimate, estimate_measure
from components.scorers.scorer import ParsedOutput, ScoreBatch, Scorer

# The first of these measures that a prediction has decides whether it is correct, by this minimum
# score. Each benchmark's own measure precedes exact match. FeTaQA's answers are sentences.
CORRECTNESS_THRESHOLDS = {
    "accuracy": 1,
    "tablebench_score": 1,
    "mmqa_em": 1,
    "denotation_accuracy": 1,
    "tabfact_accuracy": 1,
    "rouge_1": 0.5,
    "answer_em": 1,
}


class MethodSummary(TypedDict):
    overall: dict[str, Estimate]
    by_source: dict[str, dict[str, Estimate]]
    counts: dict[str, int]


@dataclass(frozen=True)
class RunSummary:
    examples: dict[str, Example]  # by id
    predictions: dict[str, list[ScoredPrediction]]  # by method
    methods: dict[str, MethodSummary]
    scored_with: dict[str, str]  # the judge and the NLI model


def is_correct(prediction: ScoredPrediction) -> bool:
    for measure, threshold in CORRECTNESS_THRESHOLDS.items():
        if measure in prediction.scores:
            return prediction.trace is not None and (prediction.scores[measure] or 0) >= threshold
    return False


def summarize_predictions(
    predictions: Sequence[ScoredPrediction],
    examples: Mapping[str, Example],
    scorers: Mapping[str, ScoreBatch],
) -> MethodSummary:
    sources = sorted({examples[p.id].source for p in predictions})
    question_count = len({p.id for p in predictions})
    return MethodSummary(
        overall=_estimate_measures(predictions, examples, scorers),
        by_source={
            source: _estimate_measures(
                [p for p in predictions if examples[p.id].source == source], examples, scorers
            )
            for source in sources
        },
        counts={
            "outputs": len(predictions),
            "questions": question_count,
            "questions_without_output": len(examples) - question_count,
            "unparsed": sum(p.trace is None for p in predictions),
            "unscored": sum(None in p.scores.values() for p in predictions),
            "cut_prompts": sum(p.visible_indices is not None for p in predictions),
            "cut_outputs": sum(p.finish_reason == "length" for p in predictions),
            "prompts_too_long": sum(p.finish_reason == "too_long" for p in predictions),
        },
    )


def _estimate_measures(
    predictions: Sequence[ScoredPrediction],
    examples: Mapping[str, Example],
    scorers: Mapping[str, ScoreBatch],
) -> dict[str, Estimate]:
    estimates = {}
    for measure in _list_measures(predictions, scorers):
        scored = [(p, value) for p in predictions if (value := p.scores.get(measure)) is not None]
        if not scored:
            continue
        clusters = [examples[p.id].evidence_id for p, _ in scored]
        estimates[measure] = estimate_measure(measure, [value for _, value in scored], clusters)
        if isinstance(scorer := scorers.get(measure), Scorer):
            outputs = [
                ParsedOutput(examples[p.id], p.output, p.trace or Trace([], "")) for p, _ in scored
            ]
            for name, value in scorer.corpus_scores(outputs).items():
                estimates[name] = Estimate(mean=value, low=None, high=None, n=len(scored))
    return estimates


def _list_measures(
    predictions: Sequence[ScoredPrediction], scorers: Mapping[str, ScoreBatch]
) -> list[str]:
    """Return each scorer's name followed by its `Score.metrics`, and then any other measures."""
    measures = dict.fromkeys(name for prediction in predictions for name in prediction.scores)
    ordered = []
    for scorer in scorers:
        ordered.append(scorer)
        ordered += [m for m in measures if m.startswith(f"{scorer}_") and m not in scorers]
    return list(dict.fromkeys([*ordered, *measures]))
