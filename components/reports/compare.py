"""Compares runs: results, paired differences and plots, separately for each test set."""

from collections import defaultdict
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from components.contract import RunInfo, UserError
from components.reports.intervals import compute_confidence_interval, get_cluster_count_notes
from components.reports.plots import plot_by_size, plot_curves
from components.reports.runs import RunResult, compute_paired_difference
from components.reports.tables import ResultTable, Row, escape_markdown
from components.utils.spelling import deduplicate_names
from components.utils.terminal import sanitize_terminal_text

NO_SCORES_NOTE = "No run has scores to compare."


@dataclass
class Compare:
    version = 1

    curve: str
    baseline: str | None = None
    # The measures in the terminal and the plots. The files hold every measure.
    headline: list[str] = field(
        default_factory=lambda: [
            "format",
            "answer_f1",
            "faithfulness",
            "grounding",
            "citation_f1",
            "removal_gap",
            "citation",
            "judge",
            "accuracy",
        ]
    )

    def require_baseline(self, names: list[str]) -> None:
        if self.baseline and self.baseline not in names:
            raise UserError(f"compare.baseline names no run. The runs are: {'; '.join(names)}.")

    def write_comparison(self, run_infos: list[RunInfo], directory: Path) -> str:
        """Write the tables and plots to `directory`, and return the headline tables as text."""
        names = deduplicate_names(sanitize_terminal_text(info.name) for info in run_infos)
        self.require_baseline(names)
        runs = [
            RunResult(**asdict(replace(info, name=name)))
            for info, name in zip(run_infos, names, strict=True)
        ]
        runs_by_test_set = defaultdict(list)
        for run in runs:
            if run.methods:
                runs_by_test_set[run.test_set_digest].append(run)
        notes = _build_run_notes(runs, len(runs_by_test_set)) + _build_scorer_notes(runs)
        tables = []
        for digest, group in runs_by_test_set.items():
            suffix = f"_{digest}" if len(runs_by_test_set) > 1 else ""
            tables += [
                replace(t, name=t.name + suffix) for t in self._build_tables(group) if t.rows
            ]
            notes += get_cluster_count_notes(len(set(group[0].evidence_ids.values())))
            means = group[0].methods[group[0].last_method]
            measures = [name for name in self.headline if name in means]
            plot_by_size(group, measures, directory / f"by_size{suffix}.png")
        plot_curves(runs, self.curve, directory / "reward_curves.png")
        for table in tables:
            table.write_files(directory)
        note_list = ["\n".join(f"- {escape_markdown(note)}" for note in notes)] if notes else []
        for file_name, columns in {"comparison.md": None, "overview.md": self.headline}.items():
            page = "\n\n".join(note_list + [table.format_markdown(columns) for table in tables])
            (directory / file_name).write_text(sanitize_terminal_text(page) + "\n", "utf-8")
        texts = [table.format_text(self.headline) for table in tables]
        return sanitize_terminal_text("\n\n".join((texts or [NO_SCORES_NOTE]) + notes))

    def _build_tables(self, runs: list[RunResult]) -> list[ResultTable]:
        clusters = runs[0].evidence_ids
        results = ResultTable(
            "results",
            f"Means with 95% intervals on test set {runs[0].test_set_digest} "
            f"({len(clusters)} questions; clusters: {len(set(clusters.values()))}).",
            ["run", "method"],
            [Row([r.name, m], values) for r in runs for m, values in r.methods.items()],
        )
        ablations = ResultTable(
            "ablations",
            "Each run's last method minus its baseline's, with paired 95% intervals.",
            ["run", "baseline"],
            [
                _build_difference_row(
                    [run.name, base.name], run, run.last_method, base, base.last_method
                )
                for run in runs
                if (base := self._select_baseline(run, runs)) is not run
            ],
            sign="+",
        )
        gains = ResultTable(
            "gains",
            "Each run's last method minus its one before, with paired 95% intervals.",
            ["run", "methods"],
            [
                _build_difference_row([run.name, f"{last} - {previous}"], run, last, run, previous)
                for run in runs
                if len(run.methods) > 1
                for previous, last in [list(run.methods)[-2:]]
            ],
            sign="+",
        )
        return [results, ablations, gains, _build_seed_table(runs)]

    def _select_baseline(self, run: RunResult, runs: list[RunResult]) -> RunResult:
        """Return the run named `baseline`, else the first with the same model, else the first."""
        named = [other for other in runs if other.name == self.baseline]
        same_model = [other for other in runs if other.model == run.model]
        return (named or (same_model if len(same_model) > 1 else runs))[0]


def _build_run_notes(runs: list[RunResult], test_set_count: int) -> list[str]:
    """Describe the runs that failed, and those whose means are not comparable."""
    unfinished = [run for run in runs if run.output_directory is None]
    notes = [f"{run.name}: {run.status}. {run.error}".strip() for run in unfinished]
    if test_set_count > 1:
        notes.append(
            f"These runs used {test_set_count} different test sets. Each has its own tables, "
            "and their numbers cannot be compared."
        )
    return notes + [
        f"{run.name}, {method}: its means leave out {count} questions that have no output, "
        "so only its paired differences compare with other rows."
        for run in runs
        for method, count in run.missing_output_counts.items()
        if count
    ]


def _build_scorer_notes(runs: list[RunResult]) -> list[str]:
    """Name each judge and NLI model, and its runs if the runs used different ones."""
    run_names: defaultdict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for run in runs:
        for role, model in run.scored_with.items():
            run_names[role][model].append(run.name)
    return [
        f"{role}: {model}, only in {'; '.join(names)}" if len(by_model) > 1 else f"{role}: {model}"
        for role, by_model in run_names.items()
        for model, names in by_model.items()
    ]


def _build_difference_row(
    labels: list[str], run: RunResult, method: str, baseline: RunResult, baseline_method: str
) -> Row:
    differences = {
        measure: compute_paired_difference(run, method, baseline, baseline_method, measure)
        for measure in run.methods[method]
    }
    return Row(labels, {measure: value for measure, value in differences.items() if value})


def _build_seed_table(runs: list[RunResult]) -> ResultTable:
    seed_groups = defaultdict(list)
    for run in runs:
        seed_groups[run.seed_group].append(run)
    rows = []
    for group in (group for group in seed_groups.values() if len(group) > 1):
        names = [run.name for run in group]
        for method, measures in group[0].methods.items():
            results = [run.methods.get(method, {}) for run in group]
            estimates = {
                measure: compute_confidence_interval([r[measure]["mean"] for r in results], names)
                for measure in measures
                if all(measure in result for result in results)
            }
            rows.append(Row([f"{names[0]} and {len(names) - 1} more", method], estimates))
    caption = "Means over seeds, with 95% intervals for the spread between seeds."
    return ResultTable("seeds", caption, ["runs", "method"], rows)
