"""What an .xlsx file holds besides values: number formats, formulas and hidden cells.

Calamine reads only the stored values, so these come from openpyxl.
"""

import logging
import re
import warnings
from pathlib import Path
from typing import Any
from zipfile import ZipFile

from components.contract import UserError
from components.formats.number_format import format_number

logger = logging.getLogger(__name__)

Grid = list[list[Any]]  # None is an empty cell


def load_layout(path: Path) -> Any:
    from openpyxl import load_workbook

    # It warns about each feature that it could not write back.
    with warnings.catch_warnings(action="ignore"):
        return load_workbook(path, keep_links=False)


def apply_layout(
    worksheet: Any, grid: Grid, path: Path, location: str
) -> tuple[set[int], set[int]]:
    """Format the numbers of `grid` in place. Return the indices of its hidden rows and columns."""
    rows, columns = _find_hidden(worksheet, grid, location)
    results = _apply_number_formats(worksheet, grid)
    visible = {
        (r, c): value for (r, c), value in results.items() if r not in rows and c not in columns
    }
    _check_formula_results(visible, path, location)
    return rows, columns


def search_xml(path: Path, member: str, pattern: bytes) -> bool:
    """Return whether `pattern` occurs in the file `member` of the zip archive `path`."""
    with ZipFile(path) as archive:
        return member in archive.namelist() and bool(re.search(pattern, archive.read(member)))


def _find_hidden(worksheet: Any, grid: Grid, location: str) -> tuple[set[int], set[int]]:
    """Return the indices of the hidden rows and columns of `grid`, and log their counts."""
    rows = {n - 1 for n, row in worksheet.row_dimensions.items() if row.hidden and n <= len(grid)}
    columns = {
        index
        for group in worksheet.column_dimensions.values()
        if group.hidden
        for index in range(group.min - 1, min(group.max, len(grid[0])))
    }
    if rows or columns:
        message = "%s: left out %d hidden rows and %d hidden columns. Unhide them to read them."
        logger.warning(message, location, len(rows), len(columns))
    return rows, columns


def _apply_number_formats(worksheet: Any, grid: Grid) -> dict[tuple[int, int], Any]:
    """Format the numbers of `grid` in place. Return each formula's stored result, by position."""
    formulas = {}
    for row, cells in enumerate(worksheet.iter_rows(1, len(grid), 1, len(grid[0]))):
        for column, cell in enumerate(cells):
            value = grid[row][column]
            if cell.data_type == "f":
                formulas[row, column] = value
            if type(value) in (int, float) and cell.number_format != "General":
                grid[row][column] = format_number(value, cell.number_format) or value
    return formulas


def _check_formula_results(results: dict[tuple[int, int], Any], path: Path, location: str) -> None:
    from openpyxl.utils import get_column_letter

    missing = [position for position, result in results.items() if result is None]
    # Some libraries store 0 for every formula, and ask the spreadsheet to recalculate on opening.
    is_zero = bool(results) and all(result == 0 for result in results.values())
    if is_zero and search_xml(path, "xl/workbook.xml", b'fullCalcOnLoad="1"'):
        missing = list(results)
    if missing:
        row, column = missing[0]
        raise UserError(
            f"{location}: {len(missing)} formulas have no stored result, the first in "
            f"{get_column_letter(column + 1)}{row + 1}. Open the workbook in a spreadsheet "
            "program and save it."
        )
