"""Runs a query on an example's evidence, and derives its answer, steps and citations."""

from collections import defaultdict, deque
from collections.abc import Callable
from functools import cached_property

from sqlglot import exp

from components.records import Answer, Citation, Evidence, Step
from components.tables.cells import is_missing
from components.tables.sql.connection import Limits, ReadOnlyConnection
from components.tables.sql.explanation import Explainer
from components.tables.sql.parsing import ParsedQuery, list_relations
from components.tables.sql.provenance import find_contributing_rows
from components.tables.sql.rewriting import generate_sqlite, get_function_name
from components.tables.sql.schema import (
    QueryError,
    SqlTable,
    SqlValue,
    build_sql_tables,
    format_value,
)
from components.tables.sql.value_index import ValueIndex

DEFAULT_LIMITS = Limits()
MAX_RESULT_ROWS = 1_000_000


class Database:
    def __init__(self, tables: list[SqlTable]) -> None:
        self.tables = tables

    @cached_property
    def connection(self) -> ReadOnlyConnection:
        return ReadOnlyConnection(self.tables)

    @cached_property
    def value_index(self) -> ValueIndex:
        return ValueIndex(self.tables)

    def execute(
        self, sql: str, limits: Limits = DEFAULT_LIMITS, max_rows: int = MAX_RESULT_ROWS
    ) -> "QueryResult":
        """Run one SELECT, and keep its first `max_rows` rows. Raises QueryError."""
        try:
            return QueryResult(ParsedQuery(sql, self.tables), self.connection, limits, max_rows)
        except RecursionError:
            raise QueryError("the query is nested too deeply") from None

    def fetch_rows(self, sql: str) -> list[tuple[SqlValue, ...]]:
        """Run plain SQLite on the stored values: no rewriting, display text or provenance."""
        return self.connection.fetch_rows(sql, DEFAULT_LIMITS)


def get_database(evidence: Evidence) -> Database:
    """Return the database of `evidence`, which is created once for each evidence object."""
    return evidence.compute_once(_create_database)


def _create_database(evidence: Evidence) -> Database:
    return Database(build_sql_tables(evidence))


class QueryResult:
    """`values` holds the typed rows. Everything else is computed when it is first read."""

    def __init__(
        self, query: ParsedQuery, connection: ReadOnlyConnection, limits: Limits, max_rows: int
    ) -> None:
        self.query, self._connection = query, connection
        self._limits, self._max_rows = limits, max_rows
        self._values_by_sql: dict[str, list[tuple[SqlValue, ...]]] = {}
        self.values = self._fetch_values(query.tree)

    @cached_property
    def rowids(self) -> list[list[int]]:
        """The contributing rows of each of `query.sources`."""
        return find_contributing_rows(self.query, self._connection, self._limits)

    @cached_property
    def rows(self) -> list[list[str]]:
        """The result as text: a selected cell as the user sees it, and a missing value as ''."""
        return self._format_rows(self.query.tree, self.values)

    @cached_property
    def answer(self) -> Answer:
        """The result's values, row by row. It is '' if the result has none."""
        items = [text for row in self.rows for text in row if text]
        return items if len(items) > 1 else "".join(items)

    @cached_property
    def steps(self) -> list[Step]:
        return Explainer(self.query, self.rowids, self._evaluate).build_steps()

    @cached_property
    def citations(self) -> list[Citation]:
        return list(dict.fromkeys(cell for step in self.steps for cell in step.citations))

    def _fetch_values(self, node: exp.Expr) -> list[tuple[SqlValue, ...]]:
        sql = generate_sqlite(self.query, node)
        if sql not in self._values_by_sql:
            self._values_by_sql[sql] = self._connection.fetch_rows(
                sql, self._limits, self._max_rows
            )
        return self._values_by_sql[sql]

    def _evaluate(self, node: exp.Expr) -> list[list[str]]:
        if node is self.query.tree:
            return self.rows
        return self._format_rows(node, self._fetch_values(node))

    def _format_rows(self, node: exp.Expr, values: list[tuple[SqlValue, ...]]) -> list[list[str]]:
        formatters = (
            [self._create_formatter(node, index) for index in range(len(values[0]))]
            if values
            else []
        )
        return [
            [format_item(v) for format_item, v in zip(formatters, row, strict=True)]
            for row in values
        ]

    def _create_formatter(self, node: exp.Expr, position: int) -> Callable[[SqlValue], str]:
        """Map the values of a result column back to the text of the contributing cells."""
        texts: defaultdict[SqlValue, deque[str]] = defaultdict(deque)
        for reference in _find_selected_columns(node, position):
            source, column = self.query.get_source(reference), self.query.get_column(reference)
            if source and column and column.kind != "text":
                for rowid in self.rowids[source.index]:
                    row = rowid - source.table.offset
                    texts[column.values[row]].append(column.get_text(row))

        def format_item(value: SqlValue) -> str:
            if queue := texts.get(value):
                text = queue.popleft() if len(queue) > 1 else queue[0]
                return "" if value is None and is_missing(text) else text
            return "" if value is None else format_value(value)

        return format_item


def _find_selected_columns(query: exp.Expr, position: int) -> list[exp.Column]:
    """Return the column references whose cells the result column at `position` can show."""
    if isinstance(query, exp.SetOperation):
        return [
            c for side in (query.left, query.right) for c in _find_selected_columns(side, position)
        ]
    if not isinstance(query, exp.Select) or position >= len(query.expressions):
        return []
    item = query.expressions[position].unalias()
    if get_function_name(item) in ("max", "min"):
        item = item.this
    if isinstance(item, exp.Subquery):
        return _find_selected_columns(item.unnest(), 0)
    if not isinstance(item, exp.Column):
        return []
    derived_tables = [r.unnest() for r in list_relations(query) if isinstance(r, exp.Subquery)]
    return [item] + [
        column
        for table in derived_tables
        if isinstance(table, exp.Query) and item.name in table.named_selects
        for column in _find_selected_columns(table, table.named_selects.index(item.name))
    ]
