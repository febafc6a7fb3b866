"""The words of a question that name cells or numbers. A span is a range of word indices."""

from dataclasses import dataclass

from components.tables.sql.schema import SqlColumn, format_value
from components.text.numbers import Quantity


@dataclass(frozen=True)
class ValueMention:
    """The words at `span` name the rows where `expression operator literal` holds."""

    column: SqlColumn
    span: range
    expression: str
    literal: str
    strength: float  # from 0 to 1; 1 for a whole cell or a date
    operator: str = "="

    @property
    def condition(self) -> str:
        return f"{self.expression} {self.operator} {self.literal}"


@dataclass(frozen=True)
class NumberMention:
    span: range
    quantity: Quantity

    @property
    def literal(self) -> str:
        return format_value(float(self.quantity.value))
