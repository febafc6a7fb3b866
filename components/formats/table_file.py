"""Reads the tables of a CSV, TSV, Excel, OpenDocument or Parquet file."""

import logging
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from components.contract import UserError
from components.formats.delimited import parse_delimited
from components.formats.sheet import NoTableError, find_tables
from components.formats.table_options import TableOptions
from components.formats.text_file import decode_file
from components.formats.workbook import XLSX_SUFFIXES, format_value, read_sheets
from components.records import Notation, Table, Tables
from components.tables.summary_rows import BARE_LABEL
from components.tables.typed_table import get_typed_table
from components.utils.files import require_file

logger = logging.getLogger(__name__)

MAX_TABLE_BYTES = 100 * 1024**2
TEXT_SUFFIXES = (".csv", ".tsv", ".txt")
WORKBOOK_SUFFIXES = (*XLSX_SUFFIXES, ".xls", ".ods")
TABLE_SUFFIXES = (*TEXT_SUFFIXES, *WORKBOOK_SUFFIXES, ".parquet")


def is_table_file(path: Path) -> bool:
    """Decide by the name of `path`. A .txt file is not counted, since it may hold anything."""
    return path.suffix.lower() in set(TABLE_SUFFIXES) - {".txt"} and not path.is_dir()


def read_table(path: Path, options: TableOptions | None = None) -> Table | Tables:
    """Return the table of `path`, or `Tables` if it has several sheets or stacked tables."""
    tables = read_tables(path, options)
    return tables[0] if len(tables) == 1 else Tables(tables)


def read_tables(path: Path, options: TableOptions | None = None) -> list[Table]:
    """Return at least one table. If there are several, each has a title."""
    options = options or TableOptions()
    require_file(path, MAX_TABLE_BYTES)
    suffix = path.suffix.lower()
    if suffix in TEXT_SUFFIXES:
        rows, delimiter = parse_delimited(decode_file(path, options.encoding), path)
        notation = Notation(may_use_decimal_comma=delimiter == ";")
        tables = [
            replace(t, notation=notation) for t in find_tables(rows, str(path), options.header_rows)
        ]
        tables = _name_tables(tables, path.stem)
    elif suffix in WORKBOOK_SUFFIXES:
        tables = _read_workbook(path, options)
    elif suffix == ".parquet":
        tables = [_read_parquet(path)]
    else:
        raise UserError(f"{path}: not a table file. Use one of {', '.join(TABLE_SUFFIXES)}.")
    tables = [replace(t, notation=options.apply_to_notation(t.notation)) for t in tables]
    for table in tables:
        _log_omitted_values(table, path)
    return tables


def _log_omitted_values(table: Table, path: Path) -> None:
    """Log the rows, columns and cells of `table` on which arithmetic will not compute."""
    typed_table = get_typed_table(table)
    if rows := sorted(typed_table.summary_rows):
        message = "%s: %d summary rows are left out of arithmetic, such as row %d: %s."
        logger.warning(message, path, len(rows), rows[0], table.rows[rows[0]][:3])
    last_row = len(table.rows) - 1
    label = typed_table.summary_labels.get(last_row, "")
    if BARE_LABEL.fullmatch(label) and last_row not in rows:
        message = "%s: the last row (%r) is read as data, since its numbers do not add up."
        logger.warning(message, path, label)
    for column in typed_table.columns:
        if column.ambiguity:
            logger.warning("%s: %s", path, column.ambiguity)
        elif rows := column.unparsed_rows:
            message = "%s: %d cells of column %r are not a %s and have no value, such as %r."
            logger.warning(
                message, path, len(rows), column.header, column.kind, column.cells[rows[0]]
            )


def join_title(*parts: str) -> str:
    return ": ".join(part for part in parts if part)


def _name_tables(tables: list[Table], name: str) -> list[Table]:
    """Give each of several stacked `tables` a title, which defaults to `name` and a number."""
    if len(tables) == 1:
        return tables
    return [replace(t, title=t.title or f"{name} {number}") for number, t in enumerate(tables, 1)]


def _read_workbook(path: Path, options: TableOptions) -> list[Table]:
    sheets = read_sheets(path, None if options.sheet is None else str(options.sheet))
    tables_by_sheet = {}
    for sheet in sheets:
        with suppress(NoTableError):
            tables = find_tables(sheet.rows, sheet.location, options.header_rows)
            tables_by_sheet[sheet.name] = [replace(t, notation=sheet.notation) for t in tables]
    # Beside a real table, a sheet of one column holds notes.
    tables_by_sheet = {
        name: tables for name, tables in tables_by_sheet.items() if len(tables[0].headers) > 1
    } or tables_by_sheet
    if not tables_by_sheet:
        raise NoTableError(str(path))
    if omitted := [sheet.name for sheet in sheets if sheet.name not in tables_by_sheet]:
        logger.warning("%s: left out the sheets %s, which hold no table.", path, omitted)
    named_tables = []
    for name, tables in tables_by_sheet.items():
        if len(tables_by_sheet) > 1 and len(tables) == 1:
            tables = [replace(tables[0], title=join_title(name, tables[0].title))]
        named_tables += _name_tables(tables, name)
    return named_tables


def _read_parquet(path: Path) -> Table:
    import pyarrow
    import pyarrow.parquet

    try:
        table = pyarrow.parquet.read_table(path)
    except pyarrow.ArrowException as error:
        raise UserError(f"{path}: not a readable Parquet file ({error}). Save it again.") from None
    columns = [list(map(format_value, column.to_pylist())) for column in table.columns]
    rows = [list(row) for row in zip(*columns, strict=True)]
    return Table(table.column_names, rows, notation=Notation("."))
