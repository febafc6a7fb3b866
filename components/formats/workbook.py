"""Reads the visible cells of a workbook's sheets, as their formats display them."""

import datetime
import logging
import re
import unicodedata
from pathlib import Path
from typing import Any, NamedTuple
from zipfile import BadZipFile

from components.contract import UserError
from components.formats.headers import is_number
from components.formats.sheet import MAX_TITLE_ROWS, Row
from components.formats.xlsx_layout import Grid, apply_layout, load_layout, search_xml
from components.records import Notation, NumberCell
from components.tables.header_words import LABEL_HEADER

logger = logging.getLogger(__name__)

XLSX_SUFFIXES = (".xlsx", ".xlsm")
MAX_SHEET_CELLS = 10_000_000
POINT_GROUPED = re.compile(r"-?[1-9]\d{0,2}\.\d{3}")


class Sheet(NamedTuple):
    name: str
    location: str  # for messages
    rows: list[Row]
    notation: Notation


def read_sheets(path: Path, sheet_name: str | None) -> list[Sheet]:
    """Return the sheet called `sheet_name`, or each visible sheet that has content."""
    from python_calamine import CalamineError, CalamineWorkbook

    is_ods = path.suffix.lower() == ".ods"  # Calamine cannot read its merged cells
    try:
        workbook = CalamineWorkbook.from_path(path)
        sheets = [
            workbook.get_sheet_by_name(name, load_merged_cells=not is_ods)
            for name in _select_sheet_names(workbook, sheet_name, path)
        ]
        layout = load_layout(path) if path.suffix.lower() in XLSX_SUFFIXES else None
    except (CalamineError, BadZipFile, LookupError, SyntaxError, TypeError, ValueError) as error:
        raise UserError(f"{path}: not a readable workbook ({error}). Save it again.") from None
    if is_ods and search_xml(path, "content.xml", rb':visibility="(collapse|filter)"'):
        logger.warning("%s: hidden cells were read. Save it as .xlsx to omit them.", path)
    return [
        _read_sheet(sheet, [] if is_ods else sheet.merged_cell_ranges, layout, path)
        for sheet in sheets
        if sheet.height
    ]


def _read_sheet(sheet: Any, merged_ranges: Any, layout: Any, path: Path) -> Sheet:
    location = f"{path}, sheet {sheet.name!r}"
    if (sheet.total_height + 1) * (sheet.total_width + 1) > MAX_SHEET_CELLS:
        raise UserError(f"{location} spans over {MAX_SHEET_CELLS:,} cells. Split it.")
    grid: Grid = sheet.to_python(False, preserve_errors=True, empty_as_none=True)
    # Stored numbers are displayed with a decimal point, but text may use it for thousands.
    has_grouped_text = any(type(v) is str and POINT_GROUPED.fullmatch(v) for r in grid for v in r)
    notation = Notation(may_use_decimal_comma=True) if has_grouped_text else Notation(".")
    labels = _list_merged_labels(grid, merged_ranges)
    hidden_rows, hidden_columns = (
        apply_layout(layout[sheet.name], grid, path, location) if layout else (set(), set())
    )
    for top, bottom, column in labels:
        for values in grid[top + 1 : bottom + 1]:
            values[column] = grid[top][column]
    rows = [
        Row(r + 1, [format_value(v) for c, v in enumerate(values) if c not in hidden_columns])
        for r, values in enumerate(grid)
        if r not in hidden_rows
    ]
    return Sheet(sheet.name, location, rows, notation)


def format_value(value: Any) -> str:
    """Return the text of a stored value that has no number format."""
    if isinstance(value, str):
        return value if isinstance(value, NumberCell) else unicodedata.normalize("NFC", value)
    if value is None or value != value:  # NaN
        return ""
    if isinstance(value, float):
        return f"{value:.15g}"  # the digits that a spreadsheet displays
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        return str(value.date())
    if isinstance(value, datetime.timedelta):
        hours, remainder = divmod(abs(value), datetime.timedelta(hours=1))
        return f"{'-' if value.days < 0 else ''}{hours}{str(remainder)[1:]}"
    return str(getattr(value, "value", value))  # an error, such as #DIV/0!, has its text in `value`


def _select_sheet_names(workbook: Any, sheet_name: str | None, path: Path) -> list[str]:
    from python_calamine import SheetTypeEnum, SheetVisibleEnum

    sheets = [s for s in workbook.sheets_metadata if s.typ == SheetTypeEnum.WorkSheet]
    names = [sheet.name for sheet in sheets]
    if sheet_name is not None:
        if selected := [name for name in names if name.casefold() == sheet_name.casefold()]:
            return selected
        raise UserError(f"{path} has no sheet {sheet_name!r}. Set sheet to one of {names}.")
    hidden = [sheet.name for sheet in sheets if sheet.visible != SheetVisibleEnum.Visible]
    if hidden:
        logger.warning("%s: left out the hidden sheets %s. Set sheet to read one.", path, hidden)
    return [name for name in names if name not in hidden]


def _list_merged_labels(grid: Grid, merged_ranges: Any) -> list[tuple[int, int, int]]:
    """Return (top, bottom, column) of each merged label, which belongs to every row it spans.

    A merged amount is not a label: it stays in its first row, so that a sum counts it once.
    """
    labels = []
    for (top, column), (bottom, _) in merged_ranges:
        if top >= len(grid) or column >= len(grid[0]):
            continue
        above = (values[column] for values in grid[: min(top, MAX_TITLE_ROWS)])
        is_label = not is_number(format_value(grid[top][column])) or any(
            isinstance(header, str) and LABEL_HEADER.search(header) for header in above
        )
        if is_label:
            labels.append((top, bottom, column))
    return labels
