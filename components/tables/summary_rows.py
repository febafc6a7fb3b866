"""Finds the rows that summarize other rows: totals, subtotals and averages.

A label only makes a row a candidate. Its numbers decide, since Total is also a company's name.
"""

import re
import statistics
from collections import defaultdict
from collections.abc import Sequence
from itertools import accumulate

from components.records import Table
from components.tables.cells import is_missing
from components.text.numbers import parse_quantity

MAX_LABEL_LENGTH = 60
TOTAL_LABEL = re.compile(
    r"(?i)\b((sub-?)?total(s|es?|t)?|totaal|summe|gesamt\w*|insgesamt|razem|ogółem|celkem|toplam"
    r"|yhteensä|összesen|итого|всего)\b|合計|合计|总计|總計|小計|小计|합계"
)
# These also occur in names, such as All Saints, so most of the row's numbers must match.
WEAK_LABEL = re.compile(r"(?i)\b(sum|summ?a|somme|overall|combined)\b|^all( \w+)?$|^career$")
AVERAGE_LABEL = re.compile(r"(?i)\b(average|avg|mean|median)\b")
# No entity has such a name, so the numbers need not add up.
UNCONDITIONAL_LABEL = re.compile(
    r"(?i)((grand|career) totals?|sub[- ]?totals?|totals)\b.*|total ?[(:].*|total (all|of|for) .*"
)
SUBTOTAL_LABEL = re.compile(r"(?i).+ total")
BARE_LABEL = re.compile(r"(?i)(total|sum|average|avg\.?|mean|median|overall|career)( ?[(:].*)?")
# A closing total may be off by this fraction, through a typing error or an omitted row.
CLOSING_TOLERANCE = 0.05

NumberColumn = tuple[int, Sequence[int | float | None]]  # a column's index and values


def is_summary_label(cell: str) -> bool:
    return len(cell) <= MAX_LABEL_LENGTH and bool(
        TOTAL_LABEL.search(cell) or WEAK_LABEL.search(cell) or AVERAGE_LABEL.search(cell)
    )


def find_summary_rows(
    table: Table, labels: dict[int, str], columns: Sequence[NumberColumn]
) -> frozenset[int]:
    """Return the rows of `labels` (a candidate's label, by row) that summarize `columns`."""
    summary_rows = _check_candidates(table, labels, columns)
    # A rejected candidate among the data rows is data, which a later total includes.
    last_data_row = _find_last_data_row(table, labels)
    remaining = {r: label for r, label in labels.items() if r in summary_rows or r > last_data_row}
    if len(summary_rows) < len(remaining) < len(labels):
        summary_rows |= _check_candidates(table, remaining, columns)
    return summary_rows


def _find_last_data_row(table: Table, labels: dict[int, str]) -> int:
    return next((row for row in reversed(range(len(table.rows))) if row not in labels), -1)


def _check_candidates(
    table: Table, labels: dict[int, str], columns: Sequence[NumberColumn]
) -> frozenset[int]:
    checker = _SummaryChecker(table, labels, columns)
    rows_by_label = defaultdict(list)
    for row, label in sorted(labels.items()):
        rows_by_label[label.casefold()].append(row)
    matches = {row for row in labels if checker.is_summary(row)}
    # If "Italy Total" adds up, "Norway Total" is a subtotal too, though an addend is missing.
    subtotals = {row for row, label in labels.items() if SUBTOTAL_LABEL.fullmatch(label)}
    if matches & subtotals:
        matches |= subtotals
    # Among many rows of a category that is called Total, a few add up by chance.
    return frozenset(
        row
        for rows in rows_by_label.values()
        if 2 * len(matches.intersection(rows)) > len(rows)
        for row in rows
    )


class _SummaryChecker:
    """Compares candidates with the blocks of other rows that lie between them."""

    MAX_BLOCKS = 50  # the number of consecutive blocks that an intermediate total may span

    def __init__(
        self, table: Table, labels: dict[int, str], columns: Sequence[NumberColumn]
    ) -> None:
        self.table, self.labels, self.columns = table, labels, columns
        self.boundaries = [-1, *sorted(labels), len(table.rows)]
        self.positions = {row: position for position, row in enumerate(self.boundaries)}
        self.last_data_row = _find_last_data_row(table, labels)
        self.prefix_sums, self.prefix_counts = {}, {}
        for index, values in columns:
            addends = [None if row in labels else value for row, value in enumerate(values)]
            self.prefix_sums[index] = [0, *accumulate(value or 0 for value in addends)]
            self.prefix_counts[index] = [0, *accumulate(value is not None for value in addends)]

    def is_summary(self, row: int) -> bool:
        label = self.labels[row].strip()
        spans_columns = self.table.rows[row][:2] == [self.labels[row]] * 2
        if UNCONDITIONAL_LABEL.fullmatch(label) or (spans_columns and "total" in label.lower()):
            return True
        # In a later column, "Average" or "Total" may be a category.
        is_first_cell = label == next(filter(None, map(str.strip, self.table.rows[row])), "")
        is_closing = is_first_cell and 0 <= self.last_data_row < row
        numbers = [(i, values) for i, values in self.columns if values[row] is not None]
        match_count = sum(self._matches_column(row, column, is_closing) for column in numbers)
        is_strong = TOTAL_LABEL.search(label) or (is_first_cell and BARE_LABEL.fullmatch(label))
        if match_count > (0 if is_strong else len(numbers) / 2):
            return True
        if not is_closing or not BARE_LABEL.fullmatch(label):
            return False
        # An entity would have its other attributes filled in.
        number_indices = {index for index, _ in numbers}
        cells = [cell for i, cell in enumerate(self.table.rows[row]) if i not in number_indices]
        lacks_attributes = len(cells) > 1 and all(
            is_missing(cell) or cell == self.labels[row] for cell in cells
        )
        return not numbers or lacks_attributes or bool(AVERAGE_LABEL.match(label))

    def _list_ranges(self, row: int) -> list[tuple[int, int]]:
        """Return the half-open row ranges that `row` may summarize: above it, or below it."""
        position = self.positions[row]
        starts = self.boundaries[max(position - self.MAX_BLOCKS, 0) : position]
        above = [(start + 1, row) for start in [-1, *starts]]
        return [*above, (row + 1, self.boundaries[position + 1]), (row + 1, len(self.table.rows))]

    def _matches_column(self, row: int, column: NumberColumn, is_closing: bool) -> bool:
        index, values = column
        value, label = values[row], self.labels[row]
        if not value:
            return False
        quantity = parse_quantity(self.table.rows[row][index])
        precision = float(quantity.precision) if quantity else 0.01
        sums, counts = self.prefix_sums[index], self.prefix_counts[index]
        # A subtotal among others, or a closing total, may cover a single row.
        min_count = 1 if (len(self.labels) > 1 or is_closing) and TOTAL_LABEL.search(label) else 2
        for start, end in self._list_ranges(row):
            total, count = sums[end] - sums[start], counts[end] - counts[start]
            if count < min_count:
                continue
            if AVERAGE_LABEL.search(label):
                expected, tolerance = total / count, precision / 2
                if "median" in label.lower() and is_closing and start == 0:
                    addends = (v for r, v in enumerate(values[:end]) if r not in self.labels)
                    expected = statistics.median(v for v in addends if v is not None)
            else:
                # Each addend may have been rounded, which cannot explain a large difference.
                expected, tolerance = total, min(precision * count / 2, abs(value) / 100)
                if is_closing and start == 0 and BARE_LABEL.fullmatch(label):
                    tolerance = CLOSING_TOLERANCE * abs(value)
                    # It may cover hidden or unlisted rows, or omit rows that were added later.
                    if value > total > 0 or value in sums[2:end]:
                        return True
            if abs(value - expected) <= tolerance + 1e-9 * abs(value):
                return True
        return False
