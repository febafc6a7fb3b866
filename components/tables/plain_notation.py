"""Rewrites a table, and the text that quotes it, in the number notation of running text.

In a sentence, `(500)` may be a remark and `1,5` two numbers. Only the table shows that they quote
cells with the values -500 and 1.5.
"""

import re
from dataclasses import replace

from components.records import Evidence, NumberCell, Table, Tables, Trace
from components.tables.cells import clean_cell, parse_number_cell
from components.tables.typed_table import get_typed_table

UNUSUAL_NOTATION = re.compile(r"\(.*\d|\d-$|\d\s\d|^[-−–]\s")
NUMBER_START = re.compile(r"(?<![\w.,])\S")
NUMBER_END = re.compile(r"(?!\w|[.,]\d)")
DECIMAL_COMMA_NUMBER = re.compile(r"(?<![\w.,\[])(\d{1,3}(?:\.\d{3})+|\d+),(\d\d?)(?!,?\d)")


def get_plain_notation(evidence: Evidence) -> "PlainNotation":
    return evidence.compute_once(PlainNotation)


class PlainNotation:
    """`evidence` is the given one with its unusual numbers rewritten, or that object if none is."""

    def __init__(self, evidence: Evidence) -> None:
        self._replacements: dict[str, str] = {}
        self._has_decimal_comma = False
        tables = [self._convert_table(table) for _, table in evidence.tables_with_offsets]
        self._lengths = sorted(set(map(len, self._replacements)), reverse=True)
        self.evidence = evidence
        if self._replacements:
            self.evidence = tables[0] if isinstance(evidence, Table) else Tables(tables)

    def convert_trace(self, trace: Trace) -> Trace:
        steps = [replace(step, text=self.convert_text(step.text)) for step in trace.steps]
        if isinstance(trace.answer, str):
            return replace(trace, steps=steps, answer=self.convert_text(trace.answer))
        return replace(trace, steps=steps, answer=list(map(self.convert_text, trace.answer)))

    def convert_text(self, text: str) -> str:
        """Return `text` with each rewritten cell that it quotes as a plain number and its unit."""
        if not self._replacements:
            return text
        text, parts, position = " ".join(text.split()), [], 0
        for start in (match.start() for match in NUMBER_START.finditer(text)):
            for length in self._lengths if start >= position else ():
                cell = text[start : start + length]
                if cell in self._replacements and NUMBER_END.match(text, start + len(cell)):
                    parts += [text[position:start], self._replacements[cell]]
                    position = start + len(cell)
                    break
        text = "".join(parts) + text[position:]
        if self._has_decimal_comma:  # a computed number is written like the cells
            return DECIMAL_COMMA_NUMBER.sub(lambda m: f"{m[1].replace('.', '')}.{m[2]}", text)
        return text

    def _convert_table(self, table: Table) -> Table:
        rows = list(table.rows)
        for column in get_typed_table(table).columns:
            if column.kind != "number" or column.ambiguity:
                continue
            has_decimal_comma = column.decimal_separator == ","
            self._has_decimal_comma |= has_decimal_comma
            for row, cell in enumerate(column.cells):
                if not (has_decimal_comma or UNUSUAL_NOTATION.search(cell)):
                    continue
                if amount := parse_number_cell(clean_cell(cell), column.decimal_separator):
                    text = f"{amount.value} {amount.unit}".strip()
                    self._replacements[" ".join(cell.split())] = text
                    rows[row] = list(rows[row])
                    rows[row][column.index] = NumberCell.create(text, column.values[row])
        return replace(table, rows=rows, notation=replace(table.notation, decimal_separator="."))
