"""Row sets and numeric columns from the SQL engine, cached for all questions on one table."""

from collections.abc import Iterable, Iterator
from functools import cache, cached_property, lru_cache
from itertools import pairwise

from components.records import Cell, Evidence
from components.tables.sql.database import get_database
from components.tables.sql.schema import QueryError, SqlColumn, SqlTable
from components.tables.sql.value_index import split_words
from components.text.numbers import YEAR, find_quantities

Rows = frozenset[int]

MIN_NUMERIC_FRACTION = 0.7  # of a text column's cells, for their first numbers to be compared
CONDITION_CACHE_SIZE = 64
MAX_SEARCHED_ROWS = 200
MAX_PARSED_TEXT_ROWS = 10_000  # in a longer table, a text column has no numbers


def get_table_index(evidence: Evidence) -> "TableIndex":
    return evidence.compute_once(TableIndex)


class TableIndex:
    """A row is identified by its `rowid`, which is also its index in a citation."""

    def __init__(self, evidence: Evidence) -> None:
        self.evidence = evidence
        self.database = get_database(evidence)
        self._tables = {c: table for table in self.database.tables for c in table.columns}
        self.row_count = sum(len(table.rows) for table in self.database.tables)
        self.select_rows = lru_cache(CONDITION_CACHE_SIZE)(self._select_rows)
        self.get_numbers = cache(self._get_numbers)
        self.is_identifier = cache(self._is_identifier)
        self.get_positions = cache(lambda rows: {row: row for row in rows})
        self._group_rows = cache(self._group_rows_by_number)
        self.get_rows = cache(self._get_rows)

    def get_table(self, column: SqlColumn) -> SqlTable:
        return self._tables[column]

    def get_column(self, cell: Cell) -> SqlColumn:
        table = next(t for t in reversed(self.database.tables) if t.offset <= cell[0])
        return table.columns[cell[1]]

    def get_values(self, column: SqlColumn, rows: Iterable[int]) -> list[object]:
        """Return the values of `column` in `rows`, without the missing ones."""
        offset = self.get_table(column).offset
        return [value for row in rows if (value := column.values[row - offset]) is not None]

    def find_rows(self, column: SqlColumn, numbers: set[float]) -> Rows:
        rows_by_number = self._group_rows(column)
        return Rows(row for number in numbers for row in rows_by_number.get(number, ()))

    def list_written_numbers(self, rows: Rows, columns: list[SqlColumn]) -> Iterator[float]:
        """Yield the numbers in the text of the first `rows`, in `columns` or all columns."""
        for row in sorted(rows)[:MAX_SEARCHED_ROWS]:
            table = self.get_table(self.get_column((row, 0)))
            for column in table.columns:
                if not columns or column in columns:
                    quantities = find_quantities(column.get_text(row - table.offset))
                    yield from (float(quantity.value) for quantity in quantities)

    def is_subheader(self, column: SqlColumn, condition: str) -> bool:
        """Return whether `condition` selects a first row without a number, in a numeric column."""
        first_row, numbers = self.get_table(column).offset, self.get_numbers(column)
        return (
            bool(numbers)
            and first_row not in numbers
            and first_row in (self.select_rows(column, condition) or ())
        )

    def _is_identifier(self, column: SqlColumn) -> bool:
        """Return whether `column` numbers or dates the rows, as Game, Week and Year do."""
        if column.kind != "number":
            return column.kind == "date"
        if not column.typed.is_additive:
            return not column.typed.unit
        numbers = list(self.get_numbers(column).values())
        return len(numbers) > 2 and all(b - a == 1 for a, b in pairwise(numbers))

    def holds_dates(self, column: SqlColumn) -> bool:
        """Return whether `column` holds dates or years."""
        first = next(iter(self.get_numbers(column).values()), 0)
        return column.kind == "date" or bool(YEAR.fullmatch(f"{first:g}"))

    @cached_property
    def is_latest_first(self) -> bool:
        """Whether some column of dates or years ends earlier than it begins."""
        dates = (list(self.get_numbers(c).values()) for c in self._tables if self.holds_dates(c))
        return any(values and values[0] > values[-1] for values in dates)

    @cached_property
    def title_words(self) -> frozenset[str]:
        return frozenset(w for table in self.database.tables for w in split_words(table.title))

    def _group_rows_by_number(self, column: SqlColumn) -> dict[float, list[int]]:
        groups: dict[float, list[int]] = {}
        for row, number in self.get_numbers(column).items():
            groups.setdefault(number, []).append(row)
        return groups

    def _get_rows(self, table: SqlTable) -> Rows:
        return frozenset(table.offset + row for row in table.rows)

    def _select_rows(self, column: SqlColumn, condition: str) -> Rows | None:
        """Return the rows of `column`'s table where `condition` holds, or None on an error."""
        sql = f"SELECT rowid FROM {self.get_table(column).identifier} WHERE {condition}"
        try:
            return frozenset(int(str(row)) for (row,) in self.database.execute(sql).values)
        except QueryError:
            return None

    def _get_numbers(self, column: SqlColumn) -> dict[int, float]:
        """Return a sortable number by row, or nothing if `column` cannot be compared."""
        is_slow = column.kind == "text" and len(column.values) > MAX_PARSED_TEXT_ROWS
        if column.typed.ambiguity or is_slow:
            return {}
        name, table = column.identifier, self.get_table(column)
        expression = {
            "text": f"CASE WHEN {name} GLOB '*[0-9]*' THEN num({name}) END",
            "date": f"coalesce(year({name}), 0) * 10000 + month({name}) * 100"
            f" + coalesce(day({name}), 0)",
        }.get(column.kind, name)
        try:
            rows = self.database.fetch_rows(
                f"SELECT rowid, {expression} FROM {table.identifier} WHERE {name} IS NOT NULL"
            )
        except QueryError:
            return {}
        numbers = {int(str(row)): float(value) for row, value in rows if value is not None}
        if column.kind == "date" and max(numbers.values(), default=0) < 10000:
            return {row: float(row) for row in numbers}  # a season's dates may cross a new year
        return numbers if len(numbers) >= MIN_NUMERIC_FRACTION * len(rows) else {}
