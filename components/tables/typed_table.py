"""The typed view of a table, which teachers, grounding and the SQL engine all compute on."""

import re
from collections import Counter
from dataclasses import replace
from functools import cached_property
from typing import Any

from components.records import DateOrder, Notation, NumberCell, Table
from components.tables.cells import EMPTY, MISSING, ColumnKind, ColumnType, clean_cell, is_missing
from components.tables.column_types import infer_column_type
from components.tables.header_words import LABEL_HEADER, NON_ADDITIVE_HEADER
from components.tables.number_columns import (
    EVIDENCE_ROWS,
    SeparatorEvidence,
    find_separator_evidence,
)
from components.tables.summary_rows import find_summary_rows, is_summary_label
from components.text.numbers import parse_quantity

WORD = re.compile(r"[^\W\d]+")


def get_typed_table(table: Table) -> "TypedTable":
    """Return the typed view of `table`, which is created once for each `Table` object."""
    return table.compute_once(TypedTable)


class TypedTable:
    """A table's typed columns and its summary rows. Each is computed on first use."""

    def __init__(self, table: Table) -> None:
        self.table = table
        self.columns = [TypedColumn(self, index) for index in range(len(table.headers))]

    @cached_property
    def summary_labels(self) -> dict[int, str]:
        """The label of each row that is called a total or an average, whether or not it is one."""
        labels: dict[int, str] = {}
        for column in self.columns:
            cells = set(column.cells)
            # A column has far fewer distinct words than cells, and most have no label at all.
            if any(map(is_summary_label, set(WORD.findall("\n".join(cells))))):
                texts = set(filter(is_summary_label, cells))
                found = {row: cell for row, cell in enumerate(column.cells) if cell in texts}
                labels = found | labels
        first_cells = self.columns[0].cells if self.columns else []
        if first_cells[2:] and not first_cells[-1] and all(first_cells[:-1]):
            labels.setdefault(len(first_cells) - 1, "")  # a closing total may have no label
        return labels

    @cached_property
    def summary_rows(self) -> frozenset[int]:
        """The rows that hold totals, subtotals or averages of other rows."""
        if not self.summary_labels:
            return frozenset()
        columns = [
            (c.index, c.values)
            for c in self.columns
            if c.kind in ("number", "duration") and not LABEL_HEADER.search(c.header)
        ]
        return find_summary_rows(self.table, self.summary_labels, columns)

    @cached_property
    def data_rows(self) -> list[int]:
        return [row for row in range(len(self.table.rows)) if row not in self.summary_rows]

    @cached_property
    def separator_evidence(self) -> SeparatorEvidence:
        return find_separator_evidence(self.table)

    @cached_property
    def decimal_separator(self) -> str | None:
        """The decimal separator for numbers in text columns, if the table proves exactly one."""
        separators = set(self.separator_evidence)
        if not separators:
            cells = {cell for row in self.table.rows[:EVIDENCE_ROWS] for cell in row}
            valid = ([s for s in ".," if parse_quantity(cell, s)] for cell in cells)
            separators = {options[0] for options in valid if len(options) == 1}
        return separators.pop() if len(separators) == 1 else None

    @cached_property
    def resolved_notation(self) -> Notation:
        """The notation with which a subset of the rows reads as it does in the whole table."""
        notation = self.table.notation
        numbers = [column for column in self.columns if column.kind == "number"]
        if any(column.decimal_separator == "," for column in numbers):
            notation = replace(notation, decimal_separator=",")
        elif any(column.ambiguity for column in numbers):
            notation = replace(notation, may_use_decimal_comma=True)
        elif notation.may_use_decimal_comma:
            notation = replace(notation, decimal_separator=".")
        date_order = next(filter(None, (column.date_order for column in self.columns)), None)
        return replace(notation, date_order=notation.date_order or date_order)


class TypedColumn:
    """One column, typed from all of its cells."""

    def __init__(self, typed_table: TypedTable, index: int) -> None:
        self._typed_table = typed_table
        self.index = index
        self.header = typed_table.table.headers[index]

    @cached_property
    def cells(self) -> list[str]:
        """The text of each row's cell, as the user sees it."""
        return [row[self.index] for row in self._typed_table.table.rows]

    @property
    def kind(self) -> ColumnKind:
        return self._type.kind

    @property
    def unit(self) -> str:
        """The currency, "%" or unit that the cells write; "s" for durations; otherwise ""."""
        return self._type.unit

    @property
    def decimal_separator(self) -> str:
        """The separator with which `parse_quantity` reads this column's cells."""
        return self._type.decimal_separator

    @property
    def date_order(self) -> DateOrder | None:
        """The order with which `parse_date` reads this column's cells, if it matters."""
        return self._type.date_order

    @property
    def ambiguity(self) -> str | None:
        """Why arithmetic is refused, and the fix. When it is set, `values` is only a guess."""
        cause = self._type.ambiguity
        return f"Cannot compute with column {self.header!r}: {cause}" if cause else None

    @property
    def is_additive(self) -> bool:
        """Whether a sum is meaningful, which it is not for years, ranks or percentages."""
        is_amount = self.kind == "number" and self.unit != "%" and not self.ambiguity
        return is_amount and not NON_ADDITIVE_HEADER.search(self.header)

    @cached_property
    def values(self) -> list[Any]:
        """One value for each row, of the type that `kind` names. None if missing or unparsed."""
        if self.kind == "text":
            texts = {cell: " ".join(cell.split()) for cell in set(self.cells)}
            values = {cell: text for cell, text in texts.items() if not EMPTY.fullmatch(text)}
            return [values.get(cell) for cell in self.cells]
        parsed, cleaned = self._type.values, self._cleaned_texts
        return [
            cell.number
            if isinstance(cell, NumberCell) and self.kind == "number"
            else parsed.get(cleaned[cell])
            for cell in self.cells
        ]

    @cached_property
    def unparsed_rows(self) -> list[int]:
        """The data rows whose cell has content, but no value of the column's type."""
        if self.kind == "text":
            return []
        rows = (row for row in self._typed_table.data_rows if self.values[row] is None)
        return [row for row in rows if not is_missing(self.cells[row])]

    @cached_property
    def _cleaned_texts(self) -> dict[str, str]:
        texts = {cell: clean_cell(cell) for cell in dict.fromkeys(self.cells)}
        for cell, text in texts.items():
            if isinstance(cell, NumberCell) and parse_quantity(text) is None:
                texts[cell] = str(cell.number)  # its format has literal text, such as "12 CR"
        return texts

    @cached_property
    def _type(self) -> ColumnType:
        typed_table = self._typed_table
        counts: Counter[str] = Counter()
        for cell, count in Counter(self.cells).items():
            text = self._cleaned_texts[cell]
            if text[-1:].isdecimal() or not MISSING.fullmatch(text):
                counts[text] = counts.get(text, 0) + count
        # "Total" under the header Year does not make the years text.
        for row, label in typed_table.summary_labels.items():
            if self.cells[row] == label:
                counts.pop(self._cleaned_texts[label], None)
        column_type = infer_column_type(
            counts, typed_table.table.notation, lambda: typed_table.separator_evidence
        )
        return column_type or ColumnType("text", {})
