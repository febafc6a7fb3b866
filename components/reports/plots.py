"""Plots of metrics by model size, reward curves, search accuracy and selective accuracy."""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean
from typing import Any

from components.reports.intervals import Estimate
from components.reports.runs import RunResult
from components.reports.tables import ResultTable, Row
from components.utils.terminal import sanitize_terminal_text

MARKERS = "os^Dv"
MAX_LABEL_LENGTH = 50


def plot_by_size(runs: list[RunResult], measures: list[str], path: Path) -> None:
    """Plot a color for each method, and a line for each model family."""
    sized_runs = sorted((r for r in runs if r.parameters), key=lambda run: run.parameters or 0)
    sizes = sorted({run.parameters for run in sized_runs if run.parameters})
    if len(sizes) < 2 or not measures:
        return
    series = defaultdict(list)
    for run in sized_runs:
        family = re.split(r"[-\d]", run.model.rpartition("/")[2])[0]
        for method, estimates in run.methods.items():
            series[method, family].append((run.parameters or 0, estimates))
    methods, families = (list(dict.fromkeys(names)) for names in zip(*series, strict=True))
    figure, panels = _create_figure(len(measures), panel_width=3.2)
    for panel, measure in zip(panels, measures, strict=True):
        for (method, family), points in series.items():
            _plot_estimates(
                panel,
                [(size, estimates[measure]) for size, estimates in points if measure in estimates],
                color=f"C{methods.index(method)}",
                marker=MARKERS[families.index(family) % len(MARKERS)],
                capsize=3,
                label=f"{method}, {family}" if len(families) > 1 else method,
            )
        panel.set(title=measure, xlabel="parameters (billions)", xscale="log")
        panel.set_xticks(sizes, [f"{size:g}" for size in sizes])
        panel.minorticks_off()
    _save_figure(figure, path)


def plot_curves(runs: list[RunResult], metric: str, path: Path) -> None:
    """Plot each run's curve of `metric`, raw and as a moving average."""
    curves = [(run.name, sorted(run.curve.items())) for run in runs if run.curve]
    if not curves:
        return
    figure, (panel,) = _create_figure(1, panel_width=8)
    window = max(1, max(len(points) for _, points in curves) // 10)
    for label, points in curves:
        steps, values = zip(*points, strict=True)
        averages = [fmean(values[max(0, i - window + 1) : i + 1]) for i in range(len(values))]
        (line,) = panel.plot(steps, averages, label=label[:MAX_LABEL_LENGTH])
        panel.plot(steps, values, color=line.get_color(), alpha=0.2)
    panel.set(xlabel="step", title=metric if window == 1 else f"{metric}, mean of {window} steps")
    panel.xaxis.get_major_locator().set_params(integer=True)
    _save_figure(figure, path)


def plot_searches(table: ResultTable, measure: str, path: Path) -> None:
    """Plot `measure` against N and against tokens. The labels of `table` are the search and N."""
    figure, (by_n, by_tokens) = _create_figure(2, panel_width=4)
    for search, rows in _group_rows(table).items():
        n_points = [(int(row.labels[-1]), row.values[measure]) for row in rows]
        token_points = [(row.values["tokens"]["mean"], row.values[measure]) for row in rows]
        _plot_estimates(by_n, n_points, bar_alpha=0.25, marker="o", label=search)
        _plot_estimates(by_tokens, token_points, bar_alpha=0.25, marker="o")
    token_label = "tokens generated for a question, the verifier's included"
    for panel, label, base in ((by_n, "N", 2), (by_tokens, token_label, 10)):
        panel.set(xlabel=label, ylabel=measure)
        panel.set_xscale("symlog", base=base, linthresh=0.5)
        panel.xaxis.set_major_formatter("{x:g}")
    _save_figure(figure, path)


def plot_coverage(table: ResultTable, path: Path) -> None:
    """Plot accuracy against the fraction answered, with a line for each method of `table`."""
    figure, (panel,) = _create_figure(1, panel_width=5)
    for method, rows in _group_rows(table).items():
        points = [(row.values["answered"]["mean"], row.values["accuracy"]) for row in rows]
        _plot_estimates(panel, points, bar_alpha=0.25, marker="o", label=method[:MAX_LABEL_LENGTH])
    panel.set(xlabel="fraction of questions answered", ylabel="accuracy of the answers given")
    panel.set(xlim=(0, 1.03), ylim=(0, 1.03))
    _save_figure(figure, path)


def _group_rows(table: ResultTable) -> dict[str, list[Row]]:
    """Group the rows of `table` by their first label."""
    groups = defaultdict(list)
    for row in table.rows:
        groups[row.labels[0]].append(row)
    return groups


def _create_figure(panel_count: int, panel_width: float) -> tuple[Any, Any]:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(panel_width * panel_count + 2, 3.8), layout="constrained")
    return figure, figure.subplots(1, panel_count, squeeze=False)[0]


def _plot_estimates(
    panel: Any, points: Sequence[tuple[float, Estimate]], bar_alpha: float = 1, **style: Any
) -> None:
    """Draw a line through `points`, with their intervals as error bars."""
    errors = list(zip(*(_get_error_range(estimate) for _, estimate in points), strict=True))
    means = [estimate["mean"] for _, estimate in points]
    _, _, bars = panel.errorbar([x for x, _ in points], means, errors or None, **style)
    for bar in bars:
        bar.set_alpha(bar_alpha)


def _get_error_range(estimate: Estimate) -> tuple[float, float]:
    if estimate["low"] is None or estimate["high"] is None:
        return 0, 0
    return estimate["mean"] - estimate["low"], estimate["high"] - estimate["mean"]


def _save_figure(figure: Any, path: Path) -> None:
    """Add the first panel's legend, and write the figure to `path`."""
    legend = figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside right upper")
    for text in legend.get_texts():
        text.set_text(sanitize_terminal_text(text.get_text()))
        text.set_parse_math(False)  # a $ in a name is a dollar sign
    figure.savefig(path, dpi=130)
