"""Tells header rows from titles and data, and joins a header of several rows."""

import re
from collections.abc import Sequence
from itertools import dropwhile, pairwise

from components.formats.table_options import MAX_HEADER_ROWS
from components.tables.cells import clean_cell, is_missing
from components.text.numbers import YEAR, parse_quantity

Cells = list[str]

SAMPLE_ROWS = 50
MIN_NUMBER_FRACTION = 0.8
CENSORED_READING = re.compile(r"[<>≤≥~] ?\S+")  # such as <LOD or >100
NO_UNIT = ("", "-", "–", "—")
UNIT_CELL = re.compile(r"(?i)[(\[].*[)\]]|in \w+|[^\W\d]{1,4}/[^\W\d]{1,4}[23]?|.?'?000s?")


def is_number(cell: str) -> bool:
    quantities = (parse_quantity(clean_cell(cell), separator) for separator in ".,")
    return any(quantity and not quantity.is_spelled for quantity in quantities)


def is_single_cell(row: Cells) -> bool:
    return sum(map(bool, row)) == 1 < len(row)


def could_be_header(row: Cells) -> bool:
    return all(YEAR.fullmatch(cell) or not is_number(cell) for cell in row)


def find_number_columns(rows: Sequence[Cells]) -> dict[int, Cells]:
    """Return the sampled numbers of each column of `rows` that holds mostly numbers, by index."""
    columns = {}
    for index, column in enumerate(zip(*rows[:SAMPLE_ROWS], strict=True)):
        cells = [cell for cell in column if not is_missing(cell)]
        numbers = list(filter(is_number, cells))
        if numbers and len(numbers) >= MIN_NUMBER_FRACTION * len(cells):
            columns[index] = numbers
    return columns


def list_number_headings(row: Cells, rows: Sequence[Cells]) -> Cells:
    """Return the cells of `row` that stand over the number columns of `rows`.

    The result is empty if any of them looks like that column's data.
    """
    data = list(dropwhile(could_be_header, rows[:SAMPLE_ROWS])) or rows
    headings = []
    for index, numbers in find_number_columns(data).items():
        if not (cell := row[index]):
            continue
        if YEAR.fullmatch(cell):
            is_data = any(map(YEAR.fullmatch, numbers))
        else:
            is_value = is_number(cell) and not _is_unit(cell)
            is_data = is_value or bool(CENSORED_READING.fullmatch(cell))
        if is_data:
            return []
        if not is_missing(cell) or _is_unit(cell):
            headings.append(cell)
    return headings


def count_header_rows(rows: Sequence[Cells]) -> int:
    """Return how many of the first `rows` form the header, which is at least 1."""
    count = 1
    while count < min(MAX_HEADER_ROWS, len(rows) - 1) and _continues_header(
        rows[count - 1], rows[count], rows[count + 1 :]
    ):
        count += 1
    return count


def _continues_header(upper: Cells, lower: Cells, below: Sequence[Cells]) -> bool:
    if is_single_cell(upper) and upper[0] and len(upper) > 2:
        return False  # a title
    if not lower[0] and set(lower) <= set(NO_UNIT):
        return True  # a row of units, all of them dimensionless
    headings = list_number_headings(lower, below)
    has_label = lower[0] not in ("", upper[0])
    is_spanning = _has_spanning_headers(upper, lower)
    if not headings:
        # With no number column to go by, only the layout shows a second header row.
        has_labels_below = all(row[0] for row in below[:SAMPLE_ROWS])
        return is_spanning and not has_label and has_labels_below and could_be_header(lower)
    if not has_label or all(map(_is_unit, headings)):
        return True
    names = list(filter(None, lower))
    return is_spanning and (not upper[0] or len(set(names)) < len(names))


def _has_spanning_headers(upper: Cells, lower: Cells) -> bool:
    """Return whether a cell of `upper` spans several cells of `lower`, as a merged cell does."""
    return any(
        left and right in ("", left) and lower[index] and lower[index + 1]
        for index, (left, right) in enumerate(pairwise(upper))
    )


def _is_unit(cell: str) -> bool:
    if UNIT_CELL.fullmatch(cell):
        return not is_missing(cell) and not (cell[0] in "([" and is_number(cell))
    # A currency precedes its magnitude, as in $m or EUR million.
    readings = (f"1 {cell}", f"{cell[0]}1{cell[1:]}", f"{cell[:3]} 1{cell[3:]}")
    return not any(map(str.isdigit, cell.rstrip("23") or cell)) and any(
        quantity and (quantity.unit or quantity.value > 1)
        for quantity in map(parse_quantity, readings)
    )


def join_header_rows(rows: Sequence[Cells]) -> Cells:
    """Return one name for each column: FY2024 over H2 gives `FY2024 H2`."""
    parts: list[Cells] = [[] for _ in rows[0]]
    for depth, row in enumerate(rows):
        parents = [tuple(names) for names in parts]
        spanning_header = ""
        for index, cell in enumerate(row):
            # An empty cell continues the spanning header to its left, if both have the same parent.
            has_subheading = any(lower[index] for lower in rows[depth + 1 :])
            if cell or not has_subheading or parents[index] != parents[index - 1]:
                spanning_header = cell
            if (
                (depth == 0 or spanning_header not in NO_UNIT)
                and spanning_header
                and spanning_header not in parts[index]
            ):
                parts[index].append(spanning_header)
    return [" ".join(names) for names in parts]
