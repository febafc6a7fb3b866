"""Enumerates the queries that a question could stand for, ranked by how well they fit its words."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import combinations
from operator import or_

from components.tables.sql.cues import Operation
from components.tables.sql.filters import Condition, Filter, FilterEnumerator, combine_conditions
from components.tables.sql.fit import QueryFeatures, measure_fit
from components.tables.sql.linking import LinkedQuestion
from components.tables.sql.schema import SqlColumn, SqlTable

MAX_FILTERS = 24
MAX_TOP_COUNT = 10
MIN_KEY_OVERLAP = 0.5  # the fraction of a foreign key's values that the other table must have
DIRECTIONS = {Operation.HIGHEST: "desc", Operation.LOWEST: "asc"}
POSITIONS = {Operation.FIRST: "asc", Operation.LAST: "desc"}
AGGREGATES = {
    Operation.SUM: "sum",
    Operation.AVERAGE: "avg",
    Operation.HIGHEST: "max",
    Operation.LOWEST: "min",
}
CLAUSE_COSTS = {" join ": 1.0, " group by ": 0.4}
# Stands for one filter's " where ..." in a query's text. No column name contains it.
WHERE = "\0"


@dataclass(frozen=True)
class Candidate:
    template: str  # the query, with WHERE in place of each of `filters`
    filters: tuple[Filter, ...]
    features: QueryFeatures
    fit: float
    selected: SqlColumn | None  # the column whose cells it returns; None if it computes a number

    @property
    def needs_several_rows(self) -> bool:
        """Whether it ranks or merges rows, which is needless if its filter keeps only one."""
        return bool(re.search(r" order by |^select (?:sum|avg|max|min)\(", self.template))

    @property
    def sql(self) -> str:
        return self.format_sql(lambda condition: condition.sql)

    def format_sql(self, format_condition: Callable[[Condition], str]) -> str:
        first, *rest = self.template.split(WHERE)
        clauses = [" and ".join(map(format_condition, conditions)) for conditions in self.filters]
        return first + "".join(
            (f" where {clause}" if clause else "") + text
            for clause, text in zip(clauses, rest, strict=True)
        )


@dataclass(frozen=True)
class _Shape:
    """A query without its filter."""

    template: str
    features: QueryFeatures
    selected: SqlColumn | None = None


def enumerate_candidates(
    question: LinkedQuestion,
    selectable: Sequence[SqlColumn] | None = None,
    include_numbers: bool = True,
) -> list[Candidate]:
    """Return queries that select one of `selectable` (default: any column) or compute a number."""
    selectable = question.columns if selectable is None else selectable
    candidates: list[Candidate] = []
    for from_clause, tables in _list_relations(question.database.tables):
        enumerators = [FilterEnumerator(question, table) for table in tables]
        conditions = [condition for e in enumerators for condition in e.list_conditions()]
        if len(tables) > 1:  # `rowid` is ambiguous in a join
            conditions = [c for c in conditions if "rowid" not in c.sql]
        filters = [(f, _merge_features(f)) for f in combine_conditions(conditions)]
        filters = filters[:1] + sorted(filters[1:], key=lambda f: -measure_fit(question, f[1]))
        builder = _ShapeBuilder(question, from_clause, tables)
        shapes = [s for c in selectable if c in builder.columns for s in builder.list_selections(c)]
        shapes += builder.list_computations() if include_numbers else []
        for shape in shapes:
            for conjunction, features in filters[:MAX_FILTERS]:
                candidates.append(_build_candidate(question, shape, (conjunction,), features))
        matches = [e.match_value(mention) for e in enumerators for mention in e.mentions]
        for shape in builder.list_differences() if include_numbers else ():
            for pair in combinations(sorted(matches, key=lambda c: min(c.features.value_words)), 2):
                first, second = (condition.features for condition in pair)
                is_one_column = first.filter_columns == second.filter_columns
                if is_one_column and first.value_words.isdisjoint(second.value_words):
                    split = ((pair[0],), (pair[1],))
                    candidates.append(_build_candidate(question, shape, split, first | second))
    # The sort is stable, so that among equals the simpler query, which is listed first, wins.
    return sorted(candidates, key=lambda candidate: -round(candidate.fit, 6))


def _build_candidate(
    question: LinkedQuestion, shape: _Shape, filters: tuple[Filter, ...], features: QueryFeatures
) -> Candidate:
    features |= shape.features
    cost = sum(cost for clause, cost in CLAUSE_COSTS.items() if clause in shape.template)
    fit = measure_fit(question, features) - cost
    return Candidate(shape.template, filters, features, fit, shape.selected)


def _merge_features(conditions: Filter) -> QueryFeatures:
    return reduce(or_, (condition.features for condition in conditions), QueryFeatures())


def _list_relations(tables: list[SqlTable]) -> Iterator[tuple[str, list[SqlTable]]]:
    """Yield each table, and each join of two on a key that they share."""
    yield from ((table.identifier, [table]) for table in tables)
    for left, right in combinations(tables, 2):
        keys = [(a, b) for a in left.columns for b in right.columns if _is_foreign_key(a, b)]
        if keys:
            a, b = max(keys, key=lambda key: key[0].name.casefold() == key[1].name.casefold())
            on = f"{a.reference} = {b.reference}"
            yield f"{left.identifier} join {right.identifier} on {on}", [left, right]


def _is_foreign_key(left: SqlColumn, right: SqlColumn) -> bool:
    has_key = any(len(c.distinct_values) == len(c.values) for c in (left, right))
    smaller_count = min(len(left.distinct_values), len(right.distinct_values))
    shared_count = len(left.distinct_values & right.distinct_values)
    return has_key and shared_count > MIN_KEY_OVERLAP * smaller_count


class _ShapeBuilder:
    def __init__(self, question: LinkedQuestion, from_clause: str, tables: list[SqlTable]) -> None:
        self._question, self._operations = question, question.operations
        self._from = f" from {from_clause}{WHERE}"
        self._is_join = len(tables) > 1
        self.columns = [column for table in tables for column in table.columns]
        self._numeric = [column for column in self.columns if column.numeric_reference]

    def _build(
        self, items: str, tail: str, operations: Sequence[Operation], *columns: SqlColumn
    ) -> _Shape:
        features = QueryFeatures(frozenset(operations), frozenset(columns))
        selected = next((c for c in columns if items.endswith(c.reference)), None)
        return _Shape(f"select {items}{self._from}{tail}", features, selected)

    def list_selections(self, column: SqlColumn) -> Iterator[_Shape]:
        name, base = column.reference, [Operation.NUMBER] if column.numeric_reference else []
        base = [operation for operation in base if operation in self._operations]
        yield self._build(name, "", base, column)
        for operation, direction in POSITIONS.items() if not self._is_join else ():
            if operation in self._operations:
                yield self._build(
                    name, f" order by rowid {direction} limit 1", [*base, operation], column
                )
        if Operation.ALPHABETICAL in self._operations:
            for operation, direction in POSITIONS.items():
                tail = f" order by {name} {direction} limit 1"
                yield self._build(name, tail, [Operation.ALPHABETICAL, operation], column)
        for key in self.columns:
            reference = key.reference if key.kind == "date" else key.numeric_reference
            for operation, direction in self._list_directions(key) if reference else ():
                for limit, features in self._list_limits():
                    tail = f" order by {reference} {direction} limit {limit}"
                    shape = self._build(name, tail, [*base, operation], column, key)
                    yield _Shape(shape.template, shape.features | features, column)
        if len(column.distinct_values) < len(column.values) - column.values.count(None):
            yield from self._list_groupings(column)

    def _list_directions(self, key: SqlColumn) -> Iterator[tuple[Operation, str]]:
        for operation, direction in DIRECTIONS.items():
            if operation in self._operations:
                yield operation, direction
                if key.is_rank:  # the highest rank is the lowest number
                    yield operation, "asc" if direction == "desc" else "desc"

    def _list_limits(self) -> Iterator[tuple[str, QueryFeatures]]:
        yield "1", QueryFeatures()
        for number in self._question.numbers:
            count, features = (
                number.quantity.value,
                QueryFeatures(values=frozenset([(number.span, 0.8)])),
            )
            if count in range(2, MAX_TOP_COUNT + 1):
                is_ordinal = number.quantity.is_ordinal
                yield f"1 offset {count - 1}" if is_ordinal else str(count), features

    def _list_groupings(self, column: SqlColumn) -> Iterator[_Shape]:
        name = column.reference
        for operation, direction in DIRECTIONS.items():
            # "The first team" asks for a position, not for the most frequent value.
            cues = (cue for cue in self._question.cues if cue.operations.isdisjoint(POSITIONS))
            if not any(operation in cue.operations for cue in cues):
                continue
            operations = [operation, *self._operations & {Operation.GROUP}]
            grouping = f" group by {name} order by"
            yield self._build(name, f"{grouping} count(*) {direction} limit 1", operations, column)
            for key in (key for key in self._numeric if self._question.column_words[key]):
                tail = f"{grouping} sum({key.numeric_reference}) {direction} limit 1"
                yield self._build(name, tail, [operation, Operation.SUM], column, key)

    def list_computations(self) -> Iterator[_Shape]:
        operations = self._operations
        if Operation.COUNT in operations:
            yield self._build("count(*)", "", [Operation.COUNT])
            for column in (c for c in self.columns if self._question.column_words[c]):
                distinct = f"count(distinct {column.reference})"
                yield self._build(distinct, "", [Operation.COUNT, Operation.DISTINCT], column)
                if column.kind == "text":  # "how many teams" names the rows by this column
                    features = QueryFeatures(frozenset([Operation.COUNT]), frozenset([column]))
                    yield _Shape(f"select count(*){self._from}", features)
        for column in self._numeric:
            number = column.numeric_reference
            for operation, function in AGGREGATES.items():
                if operation in operations and (
                    operation not in DIRECTIONS or column.kind == "text"
                ):
                    yield self._build(f"{function}({number})", "", [operation], column)
            extremes = operations & {*DIRECTIONS}
            if Operation.DIFFERENCE in operations and len(extremes) == len(DIRECTIONS):
                spread = f"max({number}) - min({number})"
                yield self._build(spread, "", [Operation.DIFFERENCE, *extremes], column)

    def list_differences(self) -> Iterator[_Shape]:
        """Shapes with two filters, one for each side."""
        operations = {
            Operation.DIFFERENCE,
            *self._operations & {Operation.NEXT, Operation.PREVIOUS},
        }
        if Operation.DIFFERENCE in self._operations:
            for column in [None, *self._numeric]:
                side = f"(select {column.numeric_reference if column else 'count(*)'}{self._from})"
                features = QueryFeatures(frozenset(operations), frozenset(filter(None, [column])))
                yield _Shape(f"select abs({side} - {side})", features)
