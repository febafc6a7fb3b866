"""Evidence as SQL tables: distinct names, and the values that SQLite stores."""

import re
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cached_property

from components.records import Evidence, Table
from components.tables.dates import DateValue
from components.tables.sql.functions import SqlValue, extract_number, extract_year
from components.tables.typed_table import TypedColumn, TypedTable, get_typed_table
from components.text.tokens import tokenize

MAX_INTEGER = 2**63
RANK_HEADER = re.compile(r"(?i)\b(rank\w*|pos|position|place|peak|finish|seed|pick|standing)\b")
LEADING_NUMBER = re.compile(r"\W*\d")
NUMERIC_TEXT = re.compile(r"\D{0,2}\d")


class QueryError(ValueError):
    """A query has no result. The message says why, on one line."""


@dataclass(frozen=True, eq=False)
class SqlColumn:
    name: str
    typed: TypedColumn
    typed_table: TypedTable
    qualifier: str  # the table's identifier and a dot, where the database has several tables

    @property
    def index(self) -> int:
        return self.typed.index

    @property
    def kind(self) -> str:
        return self.typed.kind

    @cached_property
    def identifier(self) -> str:
        return quote_identifier(self.name)

    @cached_property
    def reference(self) -> str:
        return self.qualifier + self.identifier

    @cached_property
    def values(self) -> list[SqlValue]:
        """The stored value of each row, summary rows included."""
        return [convert_to_sql_value(value) for value in self.typed.values]

    @cached_property
    def distinct_values(self) -> set[SqlValue]:
        return set(self.values) - {None}

    @cached_property
    def values_by_tokens(self) -> dict[tuple[str, ...], SqlValue]:
        """The stored value of each cell, by the tokens of its text."""
        values = dict(zip(self.typed.cells, self.values, strict=True))
        return {tokenize(text): value for text, value in values.items()}

    @cached_property
    def has_missing(self) -> bool:
        return None in self.values

    @cached_property
    def number_range(self) -> tuple[float, float] | None:
        """The lowest and highest `num` of the cells, or `year` for a date column."""
        extract = extract_year if self.kind == "date" else extract_number
        numbers = [number for number in map(extract, self.distinct_values) if number is not None]
        return (min(numbers), max(numbers)) if numbers else None

    @cached_property
    def is_numeric_text(self) -> bool:
        """Whether this is a text column in which most cells start with a number, such as "<5"."""
        count = sum(bool(LEADING_NUMBER.match(str(value))) for value in self.distinct_values)
        return self.kind == "text" and 2 * count > len(self.distinct_values)

    @cached_property
    def is_ascii(self) -> bool:
        return all(value.isascii() for value in self.distinct_values if isinstance(value, str))

    @cached_property
    def is_rank(self) -> bool:
        """Whether a lower number is a higher position."""
        return bool(RANK_HEADER.search(self.name))

    @cached_property
    def numeric_reference(self) -> str | None:
        """The SQL for this column's numbers, if it has them. Text such as "3rd (tie)" does."""
        if self.kind in ("number", "duration"):
            return self.reference
        numeric_count = sum(bool(NUMERIC_TEXT.match(str(value))) for value in self.distinct_values)
        is_numeric = self.kind == "text" and 2 * numeric_count > len(self.distinct_values)
        return f"num({self.reference})" if is_numeric else None

    def get_text(self, row: int) -> str:
        """Return the cell as the user sees it. `row` is an index into this column's table."""
        return " ".join(self.typed.cells[row].split())


@dataclass(frozen=True, eq=False)
class SqlTable:
    name: str
    title: str
    columns: list[SqlColumn]
    rows: list[int]  # the indices of the data rows; summary rows are left out
    offset: int  # the `rowid` of row 0

    @property
    def identifier(self) -> str:
        return "t" if self.name == "t" else quote_identifier(self.name)

    def find_column(self, name: str) -> SqlColumn | None:
        return self._columns_by_name.get(name.casefold())

    @cached_property
    def _columns_by_name(self) -> dict[str, SqlColumn]:
        return {column.name.casefold(): column for column in self.columns}


def build_sql_tables(evidence: Evidence) -> list[SqlTable]:
    """One table is named `t`, and several by their titles. Documents are a table from `rowid` 1."""
    tables = evidence.tables_with_offsets or [(1, _tabulate_documents(evidence))]
    titles = [table.title for _, table in tables]
    table_names = deduplicate_names(titles, "t") if len(tables) > 1 else ["t"]
    sql_tables = []
    for table_name, (offset, table) in zip(table_names, tables, strict=True):
        typed = get_typed_table(table)
        names = deduplicate_names(table.headers, "column")
        qualifier = f"{quote_identifier(table_name)}." if len(tables) > 1 else ""
        columns = [
            SqlColumn(n, c, typed, qualifier) for n, c in zip(names, typed.columns, strict=True)
        ]
        sql_tables.append(SqlTable(table_name, table.title, columns, typed.data_rows, offset))
    return sql_tables


def _tabulate_documents(evidence: Evidence) -> Table:
    documents = evidence.convert_to_documents().items
    return Table(["title", "text"], [[document.title, document.text] for document in documents])


def deduplicate_names(names: list[str], default_name: str) -> list[str]:
    """Make `names` distinct, non-empty and free of SQLite's reserved prefixes."""
    unique: dict[str, str] = {}
    for index, name in enumerate(names):
        name = " ".join(name.replace("\0", " ").split()) or f"{default_name}_{index}"
        if name.casefold().startswith(("rowid", "sqlite_")):
            name = f"_{name}"
        while name.casefold() in unique:
            name = f"{name}_{index}"
        unique[name.casefold()] = name
    return list(unique.values())


def convert_to_sql_value(value: object) -> SqlValue:
    """A date becomes ISO text, without the parts that it lacks; a missing year is 0000."""
    if isinstance(value, DateValue):
        return replace(value, year=value.year or 0).isoformat()
    if isinstance(value, int) and abs(value) >= MAX_INTEGER:
        return float(value)
    assert value is None or isinstance(value, str | int | float)
    return value


def format_value(value: object) -> str:
    """Write a computed value: a number has 12 significant digits and no exponent."""
    if isinstance(value, float):
        return format(Decimal(f"{value + 0.0:.12g}"), "f")
    return "NULL" if value is None else str(value)


def quote_identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def quote_string(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"
