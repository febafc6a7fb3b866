"""Samples questions that have an exact answer from any table."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from random import Random
from typing import Any

from components.records import Example, Table
from components.tables.cells import is_missing
from components.tables.generation.traced.columns import (
    MAX_CELL_LENGTH,
    Column,
    describe_columns,
    find_key_column,
)
from components.tables.generation.traced.queries import (
    Comparison,
    Count,
    LookUp,
    Query,
    Sum,
    Superlative,
    get_row_label,
)
from components.tables.typed_table import get_typed_table


@dataclass
class QuestionGenerator:
    """Each `sample_` method returns None if its sample has no exact answer."""

    table: Table
    key: Column | None  # without one, rows are named by their indices
    rng: Random

    def sample_look_up(self, column: Column) -> Query | None:
        row = self.rng.choice(list(column.cells))
        name = self._get_label(row)
        if is_missing(column.cells[row]) or len(column.cells[row]) > MAX_CELL_LENGTH:
            return None
        question = self._choose_wording(
            f"What is the {column.name} of {name}?",
            f"Which {column.name} is listed for {name}?",
            f"Give the {column.name} for {name}.",
        )
        return self._build_query(LookUp, question, column, [row])

    def sample_superlative(self, column: Column) -> Query | None:
        if (values := column.values) is None or len(values) < 2:
            return None
        highest = self.rng.random() < 0.5
        best, second, *_ = sorted(values, key=values.__getitem__, reverse=highest)
        if _are_tied(column, best, second):
            return None
        word = self._choose_wording(
            *(("highest", "largest") if highest else ("lowest", "smallest"))
        )
        question = self._choose_wording(
            f"Which {self._noun} has the {word} {column.name}?",
            f"Name the {self._noun} with the {word} {column.name}.",
        )
        return self._build_query(
            Superlative, question, column, [], word=word, selects_larger=highest
        )

    def sample_count(self, column: Column) -> Query | None:
        is_category = column.typed.kind == "text" and not column.is_unique
        if not column.is_filled or column.is_rounded or not (column.values or is_category):
            return None
        pivot = self.rng.choice(list(column.cells))
        word, selects_larger = column.cells[pivot], True
        if is_missing(word):
            return None
        if column.values is not None:
            selects_larger = self.rng.choice([True, False])
            if column.values[pivot] == (max if selects_larger else min)(column.values.values()):
                return None
            word = f"{'above' if selects_larger else 'below'} {word}"
        question = self._choose_wording(
            f"How many rows have {column.name} {word}?",
            f"For how many entries is the {column.name} {word}?",
        )
        bound = column.cells[pivot].casefold() if column.values is None else column.values[pivot]
        return self._build_query(
            Count, question, column, [], word=word, selects_larger=selects_larger, bound=bound
        )

    def sample_comparison(self, column: Column) -> Query | None:
        if (values := column.values) is None or len(values) < 2:
            return None
        rows = self.rng.sample(list(values), 2)
        if _are_tied(column, *rows):
            return None
        word = self._choose_wording("higher", "lower")
        first, second = map(self._get_label, rows)
        question = self._choose_wording(
            f"Which has the {word} {column.name}, {first} or {second}?",
            f"Of {first} and {second}, which {self._noun} has the {word} {column.name}?",
        )
        return self._build_query(
            Comparison, question, column, rows, word=word, selects_larger=word == "higher"
        )

    def sample_sum(self, column: Column) -> Query | None:
        values = column.values or {}
        if len(values) < 2 or not column.typed.is_additive or column.is_rounded:
            return None
        rows = self.rng.sample(list(values), 2)
        first, second = map(self._get_label, rows)
        question = self._choose_wording(
            f"What is the total {column.name} of {first} and {second}?",
            f"Add up the {column.name} for {first} and {second}.",
        )
        return self._build_query(Sum, question, column, rows)

    def _build_query(
        self, kind: type[Query], question: str, column: Column, rows: list[int], **fields: Any
    ) -> Query:
        names = list(map(self._get_label, rows))
        return kind(self.table, self.key, column, question, rows, names, **fields)

    @property
    def _noun(self) -> str:
        return self.key.name if self.key else "row"

    def _get_label(self, row: int) -> str:
        return get_row_label(self.key, row)

    def _choose_wording(self, *wordings: str) -> str:
        return self.rng.choice(wordings)


def _are_tied(column: Column, first: int, second: int) -> bool:
    """Return whether the rows `first` and `second` have equal values, or display equal ones."""
    values = column.values or {}
    return values[first] == values[second] or column.cells[first] == column.cells[second]


SAMPLERS: list[Callable[[QuestionGenerator, Column], Query | None]] = [
    QuestionGenerator.sample_look_up,
    QuestionGenerator.sample_superlative,
    QuestionGenerator.sample_count,
    QuestionGenerator.sample_comparison,
    QuestionGenerator.sample_sum,
]


def sample_queries(table: Table, limit: int, rng: Random) -> list[Query]:
    """Return up to `limit` distinct questions, cycling through the kinds."""
    columns = describe_columns(table)
    generator = QuestionGenerator(table, find_key_column(table, columns), rng)
    columns = [column for column in columns if column is not generator.key]
    queries: dict[str, Query] = {}
    for sampler in rng.sample(SAMPLERS, len(SAMPLERS)) * (2 * limit):
        if len(queries) == limit:
            break
        samples = (sampler(generator, column) for column in rng.sample(columns, len(columns)))
        if query := next(filter(None, samples), None):
            queries[query.question] = query
    return list(queries.values())


def generate_examples(table: Table, limit: int, rng: Random, source: str) -> list[Example]:
    return [query.build_example(source) for query in sample_queries(table, limit, rng)]


def split_table(table: Table, max_rows: int) -> list[Table]:
    """Split `table` into even parts of up to `max_rows` rows, so a trace can cite a whole column.

    The parts of a long table omit its summary rows, and read their cells as the whole table does.
    """
    if len(table.rows) <= max_rows:
        return [table] if table.rows else []
    typed_table = get_typed_table(table)
    rows = [table.rows[index] for index in typed_table.data_rows]
    part_count = math.ceil(len(rows) / max_rows)
    return [
        replace(
            table,
            rows=rows[index * len(rows) // part_count : (index + 1) * len(rows) // part_count],
            notation=typed_table.resolved_notation,
        )
        for index in range(part_count)
    ]
