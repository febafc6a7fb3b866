"""Reads a tracked run's results, and computes paired differences between runs."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from statistics import fmean
from typing import Any

from components.contract import METRICS_FILE, RunInfo
from components.formats.example_file import EXAMPLES_FILE, read_stored_examples
from components.formats.predictions import read_predictions, serialize_prediction
from components.reports.intervals import Estimate, compute_confidence_interval
from components.utils.files import read_json
from components.utils.hashing import compute_file_digest

ScoresById = dict[str, list[float]]


@dataclass
class RunResult(RunInfo):
    @property
    def _directory(self) -> Path:
        assert self.output_directory is not None, "only a finished run has results"
        return self.output_directory

    @cached_property
    def _metrics(self) -> dict[str, Any]:
        return read_json(self._directory / METRICS_FILE) if self.output_directory else {}

    @property
    def scored_with(self) -> dict[str, str]:
        return self._metrics.get("scored_with", {})

    @cached_property
    def methods(self) -> dict[str, dict[str, Estimate]]:
        """Each method's means, without `reward`, whose weights differ between runs."""
        return {
            method: {name: value for name, value in result["overall"].items() if name != "reward"}
            for method, result in self._metrics.get("methods", {}).items()
        }

    @property
    def missing_output_counts(self) -> dict[str, int]:
        return {
            method: result["counts"]["questions_without_output"]
            for method, result in self._metrics.get("methods", {}).items()
        }

    @property
    def last_method(self) -> str:
        return list(self.methods)[-1]

    @cached_property
    def test_set_digest(self) -> str:
        return compute_file_digest(self._directory / EXAMPLES_FILE)[:8]

    @cached_property
    def evidence_ids(self) -> dict[str, str]:
        """The cluster of each example, by example id."""
        examples = read_stored_examples(self._directory)
        return {example.id: example.evidence_id for example in examples}

    @cached_property
    def _scores(self) -> dict[tuple[str, str], ScoresById]:
        scores: dict[tuple[str, str], ScoresById] = defaultdict(lambda: defaultdict(list))
        group_field = self._metrics.get("grouped_by", "method")
        for prediction in read_predictions(self._directory):
            method = str(serialize_prediction(prediction)[group_field])
            for measure, value in prediction.scores.items():
                if value is not None:
                    scores[method, measure][prediction.id].append(value)
        return scores

    def compute_example_means(self, method: str, measure: str) -> dict[str, float]:
        return {id: fmean(values) for id, values in self._scores[method, measure].items()}


def compute_paired_difference(
    run: RunResult, method: str, baseline: RunResult, baseline_method: str, measure: str
) -> Estimate | None:
    """Return the mean difference over the examples that both scored, clustered by evidence."""
    means = run.compute_example_means(method, measure)
    baseline_means = baseline.compute_example_means(baseline_method, measure)
    shared_ids = [id for id in means if id in baseline_means]
    if not shared_ids:
        return None
    differences = [means[id] - baseline_means[id] for id in shared_ids]
    return compute_confidence_interval(differences, [run.evidence_ids[id] for id in shared_ids])
