"""Finds the tables among a sheet's rows: their titles, headers, data and footnotes."""

import logging
import re
from typing import NamedTuple

from components.contract import UserError
from components.formats.headers import (
    SAMPLE_ROWS,
    Cells,
    could_be_header,
    count_header_rows,
    find_number_columns,
    is_number,
    is_single_cell,
    join_header_rows,
    list_number_headings,
)
from components.records import Table
from components.text.numbers import YEAR

logger = logging.getLogger(__name__)

MARKDOWN_RULE = re.compile(r"```\w*|(:?-{3,}:?){2,}")
FOOTNOTE = re.compile(
    r"(?i)(sources?|notes?)\s*:|[*†]|(generated|exported|printed)\b|# |\(?\d+ rows?\b"
)
MAX_TITLE_ROWS = 10


class Row(NamedTuple):
    line: int  # from 1
    cells: Cells
    follows_gap: bool = False  # whether an empty row precedes it
    field_count: int = 0  # in the file
    filled_count: int = 0  # up to the last field with content


class NoTableError(UserError):
    def __init__(self, location: str) -> None:
        super().__init__(f"{location}: no table found. It needs a header row and a row of data.")


def find_tables(rows: list[Row], location: str, header_rows: int | None = None) -> list[Table]:
    """Return the tables that are stacked in `rows`, without empty rows and columns.

    `location` names the file or sheet in messages. `header_rows` overrides the detected number
    of header rows. Text above a header, or in a footnote, becomes the table's title.
    """
    rows = _remove_empty_rows(rows)
    tables: list[Table] = []
    start = 0
    while start < len(rows):
        header_index = start + _find_header_index(
            rows[start : start + MAX_TITLE_ROWS + SAMPLE_ROWS]
        )
        end = _find_table_end(rows, header_index)
        if tables:
            logger.warning(
                "%s, line %d: read as the start of a new table.", location, rows[start].line
            )
        titles, body = rows[start:header_index], rows[header_index:end]
        tables.append(_build_table(titles, body, location, header_rows))
        start = end
    if not tables:
        raise NoTableError(location)
    return tables


def _remove_empty_rows(rows: list[Row]) -> list[Row]:
    """Return the rows with content, stripped, in the columns that have content."""
    filled, follows_gap = [], False
    for row in rows:
        # str.strip would turn a NumberCell into a plain string.
        cells = [cell.strip() if type(cell) is str else cell for cell in row.cells]
        if not any(cells):
            follows_gap = True
        elif not MARKDOWN_RULE.fullmatch("".join(cells)):
            filled_count = next(n for n in range(len(cells), 0, -1) if cells[n - 1])
            filled.append(Row(row.line, cells, follows_gap, len(cells), filled_count))
            follows_gap = False
    width = max((row.field_count for row in filled), default=0)
    for row in filled:
        row.cells.extend([""] * (width - row.field_count))
    for index in reversed(range(width)):
        if not any(row.cells[index] for row in filled):
            for row in filled:
                del row.cells[index]
    return filled


def _find_header_index(rows: list[Row]) -> int:
    """Return the index of the first header row. A row is a title only if a later one can be it."""
    for index, row in enumerate(rows[:MAX_TITLE_ROWS]):
        if not _is_title(row, rows[index + 1 :]):
            return index
    return 0


def _is_title(row: Row, following: list[Row]) -> bool:
    if not following:
        return False
    cells, below = row.cells, [other.cells for other in following]
    if following[0].follows_gap:
        # Such as "Exported:, 2024-01-02", which is as wide as the table.
        heads_numbers = list_number_headings(below[0], below[1:]) and not all(
            other.follows_gap for other in following[:3]
        )
        if could_be_header(below[0]) and (cells[0].endswith(":") or heads_numbers):
            return True
    elif count_header_rows([cells, *below]) > 1:
        return False
    if cells[0].endswith(":") and any(other.follows_gap for other in following[:MAX_TITLE_ROWS]):
        return True
    if all(cells[1:]):
        return False
    if is_single_cell(cells):
        # In a table of two columns, it may be a header that lacks its second name.
        return len(cells) > 2 or could_be_header(below[0])
    index = next((i for i, other in enumerate(below[:MAX_TITLE_ROWS]) if all(other[1:])), None)
    if index is None or not could_be_header(below[index]):
        return False
    if index and list_number_headings(cells, below[:index]) and not cells[0].endswith(":"):
        return False  # the header of a narrower table
    return following[index].follows_gap or bool(
        list_number_headings(below[index], below[index + 1 :])
    )


def _find_table_end(rows: list[Row], header_index: int) -> int:
    """Return the index of the row at which the next table or its title starts, or `len(rows)`."""
    for index in range(header_index + 2, len(rows) - 1):
        if not rows[index].follows_gap or FOOTNOTE.match(rows[index].cells[0]):
            continue
        block = rows[index : index + SAMPLE_ROWS]
        start = next((i for i, row in enumerate(block) if not is_single_cell(row.cells)), 0)
        end = next((i for i in range(start + 1, len(block)) if block[i].follows_gap), len(block))
        above = rows[max(header_index + 1, index - SAMPLE_ROWS) : index]
        if end - start > 1 and _starts_table(
            block[start:end], rows[header_index], above, start > 0
        ):
            return index
    return len(rows)


def _starts_table(block: list[Row], header: Row, above: list[Row], has_title: bool) -> bool:
    """Return whether `block` is a new table, and not more of the rows `above` under `header`."""
    first, *others = (row.cells for row in block)
    if first == header.cells:
        return has_title  # otherwise it is a header that was repeated on a new page
    if not could_be_header(first):
        return False
    above_cells = [row.cells for row in above]
    headings = list_number_headings(first, others) + list_number_headings(first, above_cells)
    if any(not YEAR.fullmatch(heading) for heading in headings):
        return True
    has_other_width = {row.field_count for row in block}.isdisjoint(
        row.field_count for row in [header, *above]
    )
    return has_other_width and block[0].field_count == block[1].field_count


def _build_table(
    titles: list[Row], rows: list[Row], location: str, header_rows: int | None
) -> Table:
    footnotes: list[Row] = []
    while rows and is_single_cell(rows[-1].cells) and FOOTNOTE.match(rows[-1].cells[0]):
        footnotes.insert(0, rows.pop())
    grid = [row.cells for row in rows]
    count = count_header_rows(grid[:SAMPLE_ROWS]) if header_rows is None else header_rows
    if len(grid) <= count:
        raise NoTableError(location)
    _check_field_counts(rows, max(count, 1), location)
    if header_rows is None and count == 1:
        _check_header(rows, location)
    header_grid = grid[:count]
    data = [cells for cells in grid[count:] if cells not in header_grid]
    if repeated_count := len(grid) - count - len(data):
        logger.warning("%s: left out %d rows that repeat the header.", location, repeated_count)
    indices = [i for i in range(len(grid[0])) if any(cells[i] for cells in grid)]
    if len(indices) < len(grid[0]):
        header_grid, data = (
            [[c[i] for i in indices] for c in part] for part in (header_grid, data)
        )
    default_headers = [f"Column {number}" for number in range(1, len(indices) + 1)]
    title = " ".join(cell for row in titles + footnotes for cell in row.cells if cell)
    return Table(join_header_rows(header_grid) if count else default_headers, data, title)


def _check_field_counts(rows: list[Row], header_count: int, location: str) -> None:
    """Refuse a row with more fields than the header, since its cells may have shifted."""
    expected = max(row.field_count for row in rows[:header_count])
    data = rows[header_count:]
    long_rows = [row for row in data if row.field_count > expected]
    # Some programs end every data row with a delimiter.
    has_trailing_delimiters = len(long_rows) == len(data) and all(
        row.filled_count <= expected for row in data
    )
    if long_rows and not has_trailing_delimiters:
        row = max(long_rows, key=lambda row: row.field_count)
        raise UserError(
            f"{location}, line {row.line}: {row.field_count} cells, but the header on line "
            f"{rows[0].line} has {expected}. Quote any cell that contains the delimiter."
        )


def _check_header(rows: list[Row], location: str) -> None:
    """Report a first row that looks like data, or a second row that looks like a header."""
    header, first, *others = (row.cells for row in rows[:SAMPLE_ROWS])
    headings = [h for h in list_number_headings(first, others) if not any(map(str.isdigit, h))]
    if len(others) > 1 and len(set(headings)) > 1:
        raise UserError(
            f"{location}, line {rows[1].line}: this may be data or a second header row. "
            "Set header_rows to 1 or 2."
        )
    if headings and len(others) > 1:
        message = "%s, line %d: read as data. If it is a second header row, set header_rows to 2."
        logger.warning(message, location, rows[1].line)
    names = [header[index] for index in find_number_columns([first, *others])]
    if names and all(is_number(name) and not YEAR.fullmatch(name) for name in names):
        logger.warning(
            "%s, line %d: read as the header, though it holds numbers. If the table has no "
            "header, set header_rows to 0.",
            location,
            rows[0].line,
        )
