"""Enumerates the WHERE clauses that a question's words could stand for."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations, pairwise

from components.tables.sql.cues import COMPARISONS, Operation
from components.tables.sql.fit import QueryFeatures, measure_fit
from components.tables.sql.linking import LinkedQuestion
from components.tables.sql.mentions import NumberMention, ValueMention
from components.tables.sql.schema import SqlColumn, SqlTable

MAX_MENTIONS = 6
MAX_COMBINED_CONDITIONS = 10
EXTREMES = {Operation.HIGHEST: "max", Operation.LOWEST: "min"}
NEGATED_OPERATORS = {"=": "!=", "like": "not like"}


@dataclass(frozen=True)
class Condition:
    sql: str
    table: SqlTable
    features: QueryFeatures


Filter = tuple[Condition, ...]  # conditions joined by AND


class FilterEnumerator:
    def __init__(self, question: LinkedQuestion, table: SqlTable) -> None:
        self._question, self._table = question, table
        self._operations = question.operations
        self.mentions = [m for m in question.values if m.column in table.columns][:MAX_MENTIONS]

    def list_conditions(self) -> list[Condition]:
        """Return the single conditions, the best fitting first."""
        conditions = [
            *(self.match_value(mention) for mention in self.mentions),
            *self._list_alternatives(),
            *self.list_thresholds(),
            *self._list_column_tests(),
            *(c for mention in self.mentions for c in self._list_relative_conditions(mention)),
        ]
        return sorted(conditions, key=lambda c: -measure_fit(self._question, c.features))

    def match_value(self, mention: ValueMention) -> Condition:
        return self._build(mention.condition, [mention])

    def _build(
        self,
        sql: str,
        values: list[ValueMention],
        operation: Operation | None = None,
        column: SqlColumn | None = None,
        numbers: tuple[NumberMention, ...] = (),
    ) -> Condition:
        spans = [(v.span, v.strength) for v in values] + [(n.span, 1.0) for n in numbers]
        features = QueryFeatures(
            frozenset(filter(None, [operation])),
            frozenset(filter(None, [column])),
            frozenset(value.column for value in values),
            frozenset(spans),
            condition_count=1,
        )
        return Condition(sql, self._table, features)

    def _list_alternatives(self) -> Iterator[Condition]:
        for count in (2, 3):
            for group in combinations(sorted(self.mentions, key=lambda m: m.span.start), count):
                is_one_column = len({m.expression for m in group}) == 1
                is_disjoint = all(a.span.stop <= b.span.start for a, b in pairwise(group))
                if not (is_one_column and is_disjoint) or len({m.literal for m in group}) < count:
                    continue
                if all(mention.operator == "=" for mention in group):
                    sql = f"{group[0].expression} in ({', '.join(m.literal for m in group)})"
                else:
                    sql = f"({' or '.join(mention.condition for mention in group)})"
                yield self._build(sql, list(group))

    def list_thresholds(self) -> Iterator[Condition]:
        question = self._question
        dates = [
            mention for mention in self.mentions if mention.column.kind in ("date", "duration")
        ]
        for date in dates:
            for operation in question.find_comparisons(date.span):
                sql = f"{date.expression} {COMPARISONS[operation]} {date.literal}"
                yield self._build(sql, [date], operation)
        for column in self._table.columns:
            reference = column.numeric_reference
            if column.kind == "date":
                reference = f"year({column.reference})"
            for number in question.numbers if reference else ():
                if question.is_row_count(number) and not column.is_rank:
                    continue
                if not (
                    question.column_words[column] and column.kind != "date"
                ) and not _is_within_range(column, number):
                    continue
                for operation in question.find_comparisons(number.span):
                    for operator in _list_operators(operation, column):
                        sql = f"{reference} {operator} {number.literal}"
                        yield self._build(sql, [], operation, column, (number,))
            if reference and Operation.BETWEEN in self._operations:
                for numbers, low, high in self._list_ranges():
                    sql = f"{reference} between {low} and {high}"
                    yield self._build(sql, [], Operation.BETWEEN, column, numbers)

    def _list_ranges(self) -> Iterator[tuple[tuple[NumberMention, ...], str, str]]:
        numbers = self._question.numbers
        for low, high in pairwise(numbers):
            if low.quantity.value < high.quantity.value and high.span.start - low.span.stop <= 1:
                yield (low, high), low.literal, high.literal
        for number in numbers:
            if re.search(rf"\b{number.literal}'?s\b", self._question.text):  # the 1990s or 1800s
                digit_count = 2 if number.literal.endswith("800") else 1
                yield (number,), number.literal, number.literal[:-digit_count] + "9" * digit_count

    def _list_column_tests(self) -> Iterator[Condition]:
        for column in (c for c in self._table.columns if self._question.column_words[c]):
            tests = [("is null", Operation.EMPTY), ("is not null", Operation.FILLED)]
            tests = tests if column.has_missing else []
            if 0 in column.distinct_values:
                tests += [("= 0", Operation.EMPTY), ("> 0", Operation.FILLED)]
            for test, operation in tests:
                if operation in self._operations:
                    yield self._build(f"{column.reference} {test}", [], operation, column)
            reference = column.numeric_reference
            for operation, function in EXTREMES.items() if reference else ():
                if operation in self._operations:  # every row of a tie
                    extreme = f"(select {function}({reference}) from {self._table.identifier})"
                    yield self._build(f"{reference} = {extreme}", [], operation, column)

    def _list_relative_conditions(self, mention: ValueMention) -> Iterator[Condition]:
        """Conditions that compare rows with the row that `mention` names."""
        operations = self._operations
        negation = f"{mention.expression} {NEGATED_OPERATORS[mention.operator]} {mention.literal}"
        if Operation.NEGATION in operations:
            yield self._build(negation, [mention], Operation.NEGATION)

        def select(expression: str) -> str:
            return f"(select {expression} from {self._table.identifier} where {mention.condition})"

        for operation, shift, operator in (
            (Operation.NEXT, "+", ">"),
            (Operation.PREVIOUS, "-", "<"),
        ):
            if operation in operations:
                yield self._build(f"rowid = {select('rowid')} {shift} 1", [mention], operation)
            if operation in operations and mention.column.kind == "text":
                yield self._build(f"rowid {operator} {select('rowid')}", [mention], operation)
        for column in self._table.columns:
            if column is mention.column:
                continue
            if Operation.SAME in operations:
                sql = f"{column.reference} = {select(column.reference)} and {negation}"
                yield self._build(sql, [mention], Operation.SAME, column)
            reference = column.numeric_reference
            for operation in (Operation.GREATER, Operation.LESS) if reference else ():
                if operation in operations and self._question.column_words[column]:
                    for operator in _list_operators(operation, column):
                        sql = f"{reference} {operator} {select(str(reference))}"
                        yield self._build(sql, [mention], operation, column)


def combine_conditions(conditions: list[Condition]) -> list[Filter]:
    """Return no filter, each condition, and the conjunctions that use no word twice."""
    filters: list[Filter] = [(), *((condition,) for condition in conditions)]
    best = conditions[:MAX_COMBINED_CONDITIONS]
    for group in [*combinations(best, 2), *combinations(best[:5], 3)]:
        spans = [condition.features.value_words for condition in group]
        moves = [c for c in group if c.features.operations & {Operation.NEXT, Operation.PREVIOUS}]
        if sum(map(len, spans)) == len(set().union(*spans)) and len(moves) < 2:
            filters.append(tuple(sorted(group, key=_get_first_word_index)))
    return filters


def _list_operators(operation: Operation, column: SqlColumn) -> list[str]:
    """In a rank column, "above 3" may also mean a number below 3."""
    operator = COMPARISONS[operation]
    return (
        [operator, {">": "<", "<": ">"}[operator]]
        if column.is_rank and "=" not in operator
        else [operator]
    )


def _is_within_range(column: SqlColumn, number: NumberMention) -> bool:
    """A threshold outside a column's range tests only whether cells are empty."""
    bounds = column.number_range
    return bounds is not None and bounds[0] <= number.quantity.value <= bounds[1]


def _get_first_word_index(condition: Condition) -> int:
    return min(condition.features.value_words, default=0)
