"""Finds the query behind a question from its answer alone."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from itertools import islice, takewhile
from math import isclose

from components.records import Answer, Evidence, Example, Tables, get_answer_items
from components.tables.sql.candidates import Candidate, enumerate_candidates
from components.tables.sql.database import Database, get_database
from components.tables.sql.filters import Condition
from components.tables.sql.fit import find_unused_cues, find_unused_values
from components.tables.sql.linking import LinkedQuestion
from components.tables.sql.schema import QueryError, SqlColumn, SqlValue
from components.text.answer_match import is_exact_match
from components.text.numbers import parse_quantity
from components.text.tokens import tokenize
from components.utils.hashing import create_rng

MAX_SCREENED_CANDIDATES = 300
MAX_RIVALS = 3
SHUFFLED_COPY_COUNT = 2
MAX_SHUFFLED_ROWS = 2000


@dataclass(frozen=True)
class MinedQuery:
    sql: str | None
    rejection: str | None = None  # why `sql` is None


def mine_query(example: Example) -> MinedQuery:
    """Return the best fitting query that gives the gold answer and is not right by luck."""
    database = get_database(example.evidence)
    question = LinkedQuestion(database, example.question)
    matches = _Screener(question, example).find_matches()
    best = next(matches, None)
    if best is None:
        return MinedQuery(None, "no_query")
    if find_unused_cues(question, best.features) or find_unused_values(question, best.features):
        return MinedQuery(None, "partial_query")
    ties = takewhile(lambda candidate: isclose(candidate.fit, best.fit), matches)
    # Ties that differ only in their sort key, such as the year or the row order, mean the same.
    rivals = islice((c for c in ties if not c.selected or c.filters != best.filters), MAX_RIVALS)
    if not all(are_equivalent(example.evidence, best.sql, rival.sql) for rival in rivals):
        return MinedQuery(None, "ambiguous_query")
    if not gives_gold_answer(example, best.sql):
        return MinedQuery(None, "no_query")
    return MinedQuery(best.sql)


def gives_gold_answer(example: Example, sql: str) -> bool:
    """A computed number matches a gold answer that has a unit, such as 4 for "4 years"."""
    try:
        result = get_database(example.evidence).execute(sql)
    except QueryError:
        return False
    return is_exact_match(result.answer, example) or _is_number(result.values, example.answer)


def are_equivalent(evidence: Evidence, sql: str, other_sql: str) -> bool:
    """Whether two queries also agree after the cells of each column are shuffled."""

    def execute(database: Database, query: str) -> object:
        try:
            return database.execute(query).values
        except QueryError:
            return None

    copies = [] if sql == other_sql else evidence.compute_once(_create_shuffled_databases)
    return all(execute(database, sql) == execute(database, other_sql) for database in copies)


def _create_shuffled_databases(evidence: Evidence) -> list[Database]:
    databases = []
    for index in range(SHUFFLED_COPY_COUNT):
        rng, tables = create_rng("shuffle", index), []
        sql_tables = get_database(evidence).tables
        for (_, original), table in zip(evidence.tables_with_offsets, sql_tables, strict=True):
            rows = table.rows[:MAX_SHUFFLED_ROWS]
            columns = [
                [c.typed.cells[row] for row in rng.sample(rows, len(rows))] for c in table.columns
            ]
            tables.append(replace(original, rows=[list(row) for row in zip(*columns, strict=True)]))
        databases.append(get_database(Tables(tables)))
    return databases


def _is_number(values: list[tuple[SqlValue, ...]], gold: Answer) -> bool:
    quantity = parse_quantity(gold) if isinstance(gold, str) else None
    if quantity is None or len(values) != 1 or not isinstance(value := values[0][0], int | float):
        return False
    tolerance = float(quantity.precision) / 2 if quantity.precision < 1 else 1e-9
    return isclose(value, quantity.value, abs_tol=tolerance)


class _Screener:
    """Runs candidates as plain SQLite, with each condition replaced by the rows that it keeps.

    That skips the parser, which takes twenty times as long as such a query does.
    """

    def __init__(self, question: LinkedQuestion, example: Example) -> None:
        self._question, self._database, self._gold = question, question.database, example.answer
        self._find_rows = cache(self._execute_condition)
        columns = {column: self._find_gold_values(column) for column in question.columns}
        self._gold_values = {column: values for column, values in columns.items() if values}

    def find_matches(self) -> Iterator[Candidate]:
        is_numeric = isinstance(self._gold, str) and parse_quantity(self._gold) is not None
        candidates = enumerate_candidates(self._question, list(self._gold_values), is_numeric)
        return filter(self._is_match, candidates[:MAX_SCREENED_CANDIDATES])

    def _find_gold_values(self, column: SqlColumn) -> set[SqlValue]:
        """Return the stored values of the gold answer's items, if `column` has them all."""
        values_by_tokens = column.values_by_tokens
        items = [tokenize(item) for item in get_answer_items(self._gold)]
        if all(item in values_by_tokens for item in items):
            return {values_by_tokens[item] for item in items}
        return set()

    def _is_match(self, candidate: Candidate) -> bool:
        for conditions in filter(None, candidate.filters):
            row_sets = list(map(self._find_rows, conditions))
            if any(rows is None for rows in row_sets):
                return False
            is_one_table = len({condition.table for condition in conditions}) == 1
            row_count = len(frozenset.intersection(*(rows or frozenset() for rows in row_sets)))
            if is_one_table and candidate.needs_several_rows and row_count < 2:
                return False
            if any(
                c.sql.startswith(f"{candidate.selected.reference} = '")
                for c in conditions
                if candidate.selected
            ):
                return False  # it would return a value that the question itself gives
        sql = candidate.format_sql(self._format_condition)
        rows = self._database.fetch_rows(sql.replace(" asc limit", " asc nulls last limit"))
        if candidate.selected is None:
            return _is_number(rows, self._gold)
        expected = self._gold_values[candidate.selected]
        return len(rows) == len(expected) and {value for (value,) in rows} == expected

    def _format_condition(self, condition: Condition) -> str:
        rowids = ",".join(map(str, self._find_rows(condition) or ()))
        return f"{condition.table.identifier}.rowid in ({rowids})"

    def _execute_condition(self, condition: Condition) -> frozenset[SqlValue] | None:
        """Return None for a condition that is invalid, or needless because it removes no row."""
        sql = f"select rowid from {condition.table.identifier} where {condition.sql}"
        try:
            rowids = frozenset(rowid for (rowid,) in self._database.execute(sql).values)
        except QueryError:
            return None
        return rowids if len(rowids) < len(condition.table.rows) else None
