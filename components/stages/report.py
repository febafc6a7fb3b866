"""Combines the methods' scores into a run's outputs: predictions, metrics, summary and viewer."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from components.contract import METRICS_FILE, SUMMARY_FILE, Metrics, Stage, UserError, Workspace
from components.formats.example_file import publish_examples
from components.formats.predictions import (
    PREDICTIONS_FILE,
    ScoredPrediction,
    read_predictions,
    serialize_prediction,
    write_predictions,
)
from components.reports.coverage import build_coverage_table
from components.reports.intervals import get_cluster_count_notes
from components.reports.plots import plot_coverage
from components.reports.summary import MethodSummary, RunSummary, summarize_predictions
from components.reports.tables import ResultTable
from components.reports.terminal import format_cited_answer, format_results
from components.reports.viewer import write_viewer
from components.scorers.reward import Reward
from components.scorers.scorer import collect_scorer_metadata
from components.templates.template import Template
from components.utils.files import write_json
from components.utils.terminal import sanitize_terminal_text


@dataclass
class Report(Stage):
    version = 4

    reward: Reward
    template: Template
    group_by: str = "method"  # the field of a prediction that names its method

    def run(self, workspace: Workspace, examples: Path, methods: dict[str, Path]) -> Metrics:
        summary = self.summarize_methods(examples, methods)
        sections = [format_results(summary.methods, summary.scored_with)]
        tables = []
        if (coverage := build_coverage_table(summary)).rows:
            tables.append(coverage)
            sections.append(coverage.format_text())
            plot_coverage(coverage, workspace.output_directory / "confidence.png")
        sections += _format_best_answer(summary)
        return self.write_report(workspace.output_directory, examples, summary, sections, tables)

    def summarize_methods(self, examples: Path, methods: dict[str, Path]) -> RunSummary:
        examples_by_id = {example.id: example for example in self.template.read_examples(examples)}
        groups = defaultdict(list)
        for method, directory in methods.items():
            if not (directory / PREDICTIONS_FILE).exists():
                raise UserError(
                    f"'{method}' is a stage but no method: it writes no {PREDICTIONS_FILE}. "
                    "Remove it from `methods`."
                )
            for prediction in read_predictions(directory):
                if prediction.method is None:
                    prediction.method = method
                prediction.scores["reward"] = self.reward.compute_total(prediction.scores)
                groups[self._get_group_name(prediction)].append(prediction)
        scorers = self.reward.scorers
        summaries = {
            name: summarize_predictions(predictions, examples_by_id, scorers)
            for name, predictions in groups.items()
        }
        return RunSummary(examples_by_id, dict(groups), summaries, collect_scorer_metadata(scorers))

    def write_report(
        self,
        output_directory: Path,
        examples: Path,
        summary: RunSummary,
        sections: list[str],
        tables: Sequence[ResultTable],
    ) -> Metrics:
        """Write every output. `sections` go to the terminal, and `tables` to files and metrics."""
        predictions = list(chain.from_iterable(summary.predictions.values()))
        write_predictions(output_directory, predictions)
        for table in tables:
            table.write_files(output_directory)
        metrics = {
            "methods": summary.methods,
            "scored_with": summary.scored_with,
            "grouped_by": self.group_by,
            **{t.name: {"_".join(row.labels): row.values for row in t.rows} for t in tables},
        }
        write_json(output_directory / METRICS_FILE, metrics)
        write_viewer(summary, output_directory / "report.html")
        publish_examples(examples, output_directory)
        cluster_count = len({summary.examples[p.id].evidence_id for p in predictions})
        text = "\n\n".join(sections + get_cluster_count_notes(cluster_count))
        (output_directory / SUMMARY_FILE).write_text(f"{text}\n", encoding="utf-8")
        return dict(_flatten_means(summary.methods))

    def _get_group_name(self, prediction: ScoredPrediction) -> str:
        record = serialize_prediction(prediction)
        if self.group_by not in record:
            raise UserError(
                f"group_by is '{self.group_by}', but the output for '{prediction.id}' has no such "
                "field. Add the field to every output, or change group_by."
            )
        return str(record[self.group_by])


def _format_best_answer(summary: RunSummary) -> list[str]:
    """Return the last method's parsed output with the highest reward, if it has any."""
    method, predictions = list(summary.predictions.items())[-1]
    best = max(predictions, key=lambda p: (p.trace is not None, p.scores["reward"] or 0))
    if best.trace is None:
        return []
    grounding = best.by_step.get("grounding", [])
    answer = format_cited_answer(summary.examples[best.id], best.trace, grounding)
    return [f"The best-scoring answer of {sanitize_terminal_text(method)}:\n{answer}"]


def _flatten_means(methods: Mapping[str, MethodSummary]) -> Iterator[tuple[str, float]]:
    for method, summary in methods.items():
        groups = {method: summary["overall"]}
        if len(summary["by_source"]) > 1:
            groups |= {f"{method}/{source}": e for source, e in summary["by_source"].items()}
        for prefix, estimates in groups.items():
            for measure, estimate in estimates.items():
                yield f"{prefix}/{measure}", estimate["mean"]
