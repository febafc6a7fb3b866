"""The report of a search: accuracy against N and tokens, and the verifier's accuracy on steps."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from statistics import fmean

from components.contract import Metrics, UserError, Workspace
from components.formats.example_file import read_stored_examples
from components.formats.predictions import ScoredPrediction, read_predictions, serialize_prediction
from components.records import Example
from components.reports.intervals import (
    Estimate,
    compute_confidence_interval,
    compute_mean,
    estimate_measure,
)
from components.reports.plots import plot_searches
from components.reports.summary import RunSummary
from components.reports.tables import ResultTable, Row
from components.stages.report import Report
from components.utils.files import write_jsonl

BASELINE = "majority"  # each other search is compared with this one, at the same N


@dataclass
class SearchReport(Report):
    version = 3

    measure: str = "accuracy"

    def __post_init__(self) -> None:
        if self.measure not in self.reward.scorers:
            raise UserError(
                f"measure must be one of {', '.join(self.reward.scorers)}; got '{self.measure}'."
            )

    def run(
        self,
        workspace: Workspace,
        examples: Path,
        methods: dict[str, Path],
        steps: Path | None = None,
        verifiers: dict[str, Path] | None = None,
    ) -> Metrics:
        output_directory = workspace.output_directory
        summary = self.summarize_methods(examples, methods)
        tables = []
        if steps and verifiers:
            tasks = {task.id: task for task in read_stored_examples(steps)}
            reviews = {name: read_predictions(directory) for name, directory in verifiers.items()}
            _write_reviews(output_directory / "reviews.jsonl", tasks, reviews)
            tables.append(_build_step_table(tasks, reviews))
        tables.append(self._build_search_table(summary))
        plot_searches(tables[-1], self.measure, output_directory / "search.png")
        sections = [table.format_text() for table in tables] + _format_review_errors(summary)
        return self.write_report(output_directory, examples, summary, sections, tables) | {
            f"{'_'.join(row.labels)}/{measure}": estimate["mean"]
            for table in tables
            for row in table.rows
            for measure, estimate in row.values.items()
        }

    def _build_search_table(self, summary: RunSummary) -> ResultTable:
        caption = (
            f"Search on {len(summary.examples)} questions, with 95% intervals; differences are "
            "paired. Tokens are those generated for a question, the verifier's included."
        )
        rows = [self._build_search_row(summary, method) for method in summary.predictions]
        return ResultTable("search", caption, ["search", "N"], rows)

    def _build_search_row(self, summary: RunSummary, method: str) -> Row:
        predictions = summary.predictions[method]
        search, n = predictions[0].search, predictions[0].n
        scores = _get_scores_by_id(predictions, self.measure)
        clusters = [summary.examples[id].evidence_id for id in scores]
        values = {self.measure: estimate_measure(method, list(scores.values()), clusters)}
        if search != BASELINE and (baseline := summary.predictions.get(f"{BASELINE}_{n}")):
            baseline_scores = _get_scores_by_id(baseline, self.measure)
            gains = [score - baseline_scores[id] for id, score in scores.items()]
            values[f"over_{BASELINE}"] = compute_confidence_interval(gains, clusters)
        by_source = summary.methods[method]["by_source"]
        if len(by_source) > 1:
            values |= {s: e[self.measure] for s, e in by_source.items() if self.measure in e}
        columns: dict[str, list[float | None]] = {
            "tokens": [(p.policy_tokens or 0) + (p.verifier_tokens or 0) for p in predictions],
            "table_reward": [p.table_reward for p in predictions],
            "reasoning_reward": [p.reasoning_reward for p in predictions],
        }
        for name, column in columns.items():
            if present := [value for value in column if value is not None]:
                values[name] = compute_mean(present)
        return Row([str(search), str(n)], values)


def _get_scores_by_id(predictions: list[ScoredPrediction], measure: str) -> dict[str, float]:
    return {prediction.id: prediction.scores.get(measure) or 0.0 for prediction in predictions}


def _format_review_errors(summary: RunSummary) -> list[str]:
    counts: Counter[str] = Counter()
    for prediction in chain.from_iterable(summary.predictions.values()):
        counts.update(prediction.scored_steps or {})
    step_count = counts.pop("all", 0)
    fractions = ", ".join(
        f"{count / step_count:.1%} {error_type.replace('_', ' ')}"
        for error_type, count in counts.items()
    )
    notes = [f"Of the steps' reviews: {fractions}."] if counts else []
    if counts["unparsed"] + counts["too_long"] > step_count / 2:
        notes.append(
            "Most steps got no score, so these searches were not guided. Use a trained verifier "
            "(+model.trained=DIRECTORY), or raise its limits on tokens."
        )
    return notes


def _write_reviews(
    path: Path, tasks: Mapping[str, Example], reviews: Mapping[str, list[ScoredPrediction]]
) -> None:
    """Write each verifier's reviews, with the stored fields of the task that each one is for."""
    records = (
        {"verifier": name, "question": tasks[p.id].question}
        | tasks[p.id].metadata
        | serialize_prediction(p)
        for name, predictions in reviews.items()
        for p in predictions
    )
    write_jsonl(path, records)


def _build_step_table(
    tasks: Mapping[str, Example], reviews: Mapping[str, list[ScoredPrediction]]
) -> ResultTable:
    """Return each verifier's accuracy by `Example.source`: "sound", or the perturbation's type."""
    scores = {
        name: _get_scores_by_id(predictions, "label") for name, predictions in reviews.items()
    }
    balanced = {name: _estimate_balanced_accuracy(tasks, s) for name, s in scores.items()}
    rows = [Row(["balanced"], balanced)]
    for source in sorted({task.source for task in tasks.values()}, key=lambda s: (s != "sound", s)):
        ids = [id for id, task in tasks.items() if task.source == source]
        clusters = [tasks[id].evidence_id for id in ids]
        values = {
            name: estimate_measure(source, [scores_by_id[id] for id in ids], clusters)
            for name, scores_by_id in scores.items()
        }
        rows.append(Row([source], values))
    caption = (
        f"Accuracy of the label on {len(tasks)} steps about unseen tables: balanced, on correct "
        "(sound) steps, and on each type of perturbation."
    )
    return ResultTable("steps", caption, ["steps"], rows)


def _estimate_balanced_accuracy(
    tasks: Mapping[str, Example], scores: Mapping[str, float]
) -> Estimate:
    """Return the mean of the two labels' accuracies.

    Each step's residual from its label's mean is scaled so that both labels have equal weight.
    """
    labels = {id: str(tasks[id].answer) for id in scores}
    label_counts = Counter(labels.values())
    means = {
        label: fmean(score for id, score in scores.items() if labels[id] == label)
        for label in label_counts
    }
    balanced_mean = fmean(means.values())
    values = [
        balanced_mean
        + (scores[id] - means[label]) * len(scores) / (len(label_counts) * label_counts[label])
        for id, label in labels.items()
    ]
    clusters = [tasks[id].evidence_id for id in scores]
    return compute_confidence_interval(values, clusters, is_proportion=True)
