"""Selective prediction: accuracy against the fraction answered, as a confidence threshold falls."""

import math
from collections.abc import Sequence

from components.formats.predictions import ScoredPrediction
from components.reports.intervals import compute_mean, estimate_measure
from components.reports.summary import RunSummary, is_correct
from components.reports.tables import ResultTable, Row

MAX_THRESHOLDS = 10
NO_THRESHOLD = "none"


def build_coverage_table(summary: RunSummary) -> ResultTable:
    """Return a row for each threshold of each method whose predictions have a confidence."""
    rows = []
    for method, predictions in summary.predictions.items():
        for label, is_answered in _select_by_threshold(predictions).items():
            answered = [p for p, keep in zip(predictions, is_answered, strict=True) if keep]
            accuracy = estimate_measure(
                "accuracy",
                [float(is_correct(p)) for p in answered],
                [summary.examples[p.id].evidence_id for p in answered],
            )
            values = {"answered": compute_mean(is_answered), "accuracy": accuracy}
            rows.append(Row([method, label], values))
    caption = (
        "Accuracy of the answers given, with 95% intervals, when answers below a confidence "
        "threshold are withheld."
    )
    return ResultTable("confidence", caption, ["method", "threshold"], rows)


def _select_by_threshold(predictions: Sequence[ScoredPrediction]) -> dict[str, list[bool]]:
    """Map each threshold, highest first, to whether each of `predictions` reaches it."""
    confidences = [
        p.confidence if p.confidence is not None and math.isfinite(p.confidence) else -math.inf
        for p in predictions
    ]
    ranked = sorted(filter(math.isfinite, confidences), reverse=True)
    if not ranked:
        return {}
    if len(set(ranked)) > MAX_THRESHOLDS:  # use deciles
        ranked = [ranked[(len(ranked) - 1) * n // MAX_THRESHOLDS] for n in range(1, MAX_THRESHOLDS)]
    lowest = min(confidences)
    masks = {
        f"{threshold:g}": [confidence >= threshold for confidence in confidences]
        for threshold in dict.fromkeys(ranked)
        if threshold > lowest
    }
    return masks | {NO_THRESHOLD: [True] * len(predictions)}
