"""Selects the columns and cells of a typed table about which exact questions can be asked."""

import re
from collections import Counter
from dataclasses import dataclass
from decimal import Decimal

from components.records import NumberCell, Table
from components.tables.cells import IDENTIFIER, clean_cell, convert_decimal, is_missing
from components.tables.header_words import LABEL_HEADER
from components.tables.typed_table import TypedColumn, get_typed_table
from components.text.numbers import parse_quantity

MAX_CELL_LENGTH = 60
LEADING_NUMBER = re.compile(r"\W{0,2}\d++(?!st|nd|rd|th)")


@dataclass(frozen=True)
class Column:
    """A column's data rows. A column of amounts omits the rows whose value is missing."""

    index: int
    name: str
    cells: dict[int, str]  # by row
    values: dict[int, Decimal] | None  # by row, if the column holds amounts that can be compared
    typed: TypedColumn

    @property
    def is_filled(self) -> bool:
        return all(0 < len(cell) <= MAX_CELL_LENGTH for cell in self.cells.values())

    @property
    def is_unique(self) -> bool:
        return len({cell.casefold() for cell in self.cells.values()}) == len(self.cells)

    @property
    def is_rounded(self) -> bool:
        """Whether a cell displays another value than it stores, which a prompt does not show."""
        return any(isinstance(cell, NumberCell) for cell in self.typed.cells) and any(
            (quantity := parse_quantity(self.cells[row])) is None or quantity.value != value
            for row, value in (self.values or {}).items()
        )


def describe_columns(table: Table) -> list[Column]:
    """Return the columns that a question can name, which are those with a distinct header."""
    typed_table = get_typed_table(table)
    names = [" ".join(header.split()) for header in table.headers]
    name_counts = Counter(name.casefold() for name in names)
    columns = []
    for name, typed in zip(names, typed_table.columns, strict=True):
        values = _get_amounts(typed, typed_table.data_rows)
        cells = {row: " ".join(typed.cells[row].split()) for row in values or typed_table.data_rows}
        if name and name_counts[name.casefold()] == 1 and cells:
            columns.append(Column(typed.index, name, cells, values, typed))
    return columns


def find_key_column(table: Table, columns: list[Column]) -> Column | None:
    """Return the column whose cells name the rows of `table`. Text is preferred to numbers."""
    row_count = len(get_typed_table(table).data_rows)
    candidates = [
        column
        for column in columns
        if len(column.cells) == row_count and column.is_filled and column.is_unique
        if _holds_labels(column)
    ]
    return min(candidates, key=lambda column: column.typed.kind != "text", default=None)


def _holds_labels(column: Column) -> bool:
    """Return whether `column` holds names, dates or identifiers, and not measurements."""
    cells = column.cells.values()
    if any(map(is_missing, cells)):
        return False
    if column.typed.kind == "date" or LABEL_HEADER.search(column.name):
        return not column.typed.unit
    # Text such as "120/80" or "5 ft 11 in" is a measurement too.
    amounts = [c for c in cells if LEADING_NUMBER.match(c) and not IDENTIFIER.fullmatch(c)]
    return column.typed.kind == "text" and 2 * len(amounts) <= len(cells)


def _get_amounts(column: TypedColumn, rows: list[int]) -> dict[int, Decimal] | None:
    if column.kind not in ("number", "duration") or column.ambiguity or column.unparsed_rows:
        return None
    amounts = {}
    for row in rows:
        if (value := column.values[row]) is None:
            continue
        if column.cells[row] == str(value):
            amounts[row] = Decimal(column.cells[row])
            continue
        quantity = parse_quantity(clean_cell(column.cells[row]), column.decimal_separator)
        if quantity and quantity.is_ordinal:
            return None  # "the highest position" may mean 1st or the largest number
        # The written digits are kept, so that 1.50 plus 2.50 is 4.00.
        is_displayed = quantity and convert_decimal(quantity.value) == value
        amounts[row] = quantity.value if quantity and is_displayed else Decimal(str(value))
    return amounts or None
