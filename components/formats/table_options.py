"""The settings that settle what a table file leaves ambiguous."""

from dataclasses import dataclass, replace
from typing import Annotated, Literal

from annotated_types import Interval

from components.records import DateOrder, Notation

MAX_HEADER_ROWS = 5


@dataclass(kw_only=True)
class TableOptions:
    """How to read table files. A setting that is None is inferred from the file."""

    encoding: str | None = None  # of a text file that is not UTF-8 and has no byte-order mark
    sheet: str | int | None = None  # the name of one sheet of a workbook, such as Sales or 2024
    header_rows: Annotated[int, Interval(ge=0, le=MAX_HEADER_ROWS)] | None = None
    decimal_separator: Literal["point", "comma"] | None = None
    date_order: DateOrder | None = None

    def apply_to_notation(self, notation: Notation) -> Notation:
        if self.decimal_separator:
            is_comma = self.decimal_separator == "comma"
            notation = replace(notation, decimal_separator="," if is_comma else ".")
        return replace(notation, date_order=self.date_order or notation.date_order)
