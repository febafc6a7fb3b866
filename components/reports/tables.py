"""A table of estimates, as text, Markdown, LaTeX and CSV. Labels are escaped for each format."""

import csv
import re
from dataclasses import dataclass
from pathlib import Path

from tabulate import tabulate

from components.reports.intervals import Estimate, format_estimate
from components.utils.terminal import sanitize_terminal_text

FORMULA_PREFIXES = ("=", "+", "-", "@", "\t")  # a spreadsheet would evaluate such a cell


@dataclass
class Row:
    labels: list[str]
    values: dict[str, Estimate]


@dataclass
class ResultTable:
    name: str  # the stem of its files
    caption: str
    label_names: list[str]
    rows: list[Row]
    sign: str = ""  # "+" for differences

    def format_text(self, measures: list[str] | None = None) -> str:
        """`measures` selects columns; the default is all of them."""
        grid = _format_grid(self._build_grid(measures), "simple")
        return f"{sanitize_terminal_text(self.caption)}\n{grid}"

    def format_markdown(self, measures: list[str] | None = None) -> str:
        label_count = len(self.label_names)
        header, *rows = self._build_grid(measures)
        grid = [
            list(map(escape_markdown, header)),
            *([*map(escape_markdown, row[:label_count]), *row[label_count:]] for row in rows),
        ]
        return f"{escape_markdown(self.caption)}\n\n{_format_grid(grid, 'github')}"

    def write_files(self, directory: Path) -> None:
        latex = _format_grid(self._build_grid(), "latex_booktabs")
        for extension, text in (("md", self.format_markdown()), ("tex", latex)):
            (directory / f"{self.name}.{extension}").write_text(f"{text}\n", encoding="utf-8")
        with (directory / f"{self.name}.csv").open("w", newline="", encoding="utf-8") as file:
            writer = csv.DictWriter(file, [*self.label_names, "measure", *Estimate.__annotations__])
            writer.writeheader()
            for row in self.rows:
                for measure, estimate in row.values.items():
                    labels = map(_escape_csv_cell, [*row.labels, measure])
                    writer.writerow(
                        {**dict(zip(writer.fieldnames, labels, strict=False)), **estimate}
                    )

    def _build_grid(self, measures: list[str] | None = None) -> list[list[str]]:
        all_measures = dict.fromkeys(name for row in self.rows for name in row.values)
        columns = [name for name in all_measures if not measures or name in measures]
        rows = [
            row.labels
            + [
                format_estimate(row.values[c], self.sign) if c in row.values else ""
                for c in columns
            ]
            for row in self.rows
        ]
        return [self.label_names + columns, *rows]


def _format_grid(grid: list[list[str]], table_format: str) -> str:
    sanitized = [list(map(sanitize_terminal_text, row)) for row in grid]
    return tabulate(sanitized, "firstrow", table_format, disable_numparse=True)


def escape_markdown(text: str) -> str:
    text = sanitize_terminal_text(text)
    return re.sub(r"[\\`*\[\]<>|&#~]|\b_|_\b", r"\\\g<0>", " ".join(text.split()))


def _escape_csv_cell(text: str) -> str:
    text = sanitize_terminal_text(text)
    return f"'{text}" if text.startswith(FORMULA_PREFIXES) else text
