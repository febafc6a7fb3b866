"""The columns that a sentence names, and how near each name is to a value."""

import re
from collections.abc import Collection
from functools import cached_property

from components.grounding.execution.table_index import TableIndex
from components.tables.sql.cues import Cue, Operation
from components.tables.sql.linking import LinkedQuestion
from components.tables.sql.schema import SqlColumn
from components.tables.sql.value_index import is_same_word, split_header
from components.text.comparatives import COMPARATIVES
from components.text.words import STOP_WORDS

OPERATORS = {
    Operation.AT_LEAST: ">=",
    Operation.AT_MOST: "<=",
    Operation.GREATER: ">",
    Operation.LESS: "<",
}
WORD_DISTANCE = 0.01  # breaks ties between names that only stop words separate from a value
MAX_LABEL_DISTANCE = 3.5 * WORD_DISTANCE


class LinkedSentence:
    """A span is a range of indices into `words`."""

    def __init__(self, index: TableIndex, text: str) -> None:
        self.index, self.linked = index, LinkedQuestion(index.database, text)
        self.words = self.linked.words
        self.value_positions: set[int] = set()  # the words that name a cell or a bound

    @cached_property
    def named_columns(self) -> dict[SqlColumn, float]:
        """The named fraction of each header, unless another header explains its words better."""
        fractions, positions = {}, self.linked.column_words
        for column in filter(positions.__getitem__, positions):
            header = set(split_header(re.sub(r"(?<=.)\(.*", "", column.name))) - STOP_WORDS
            words = [self.words[position] for position in positions[column]]
            if count := sum(any(is_same_word(word, part) for word in words) for part in header):
                fractions[column] = count / len(header)
        return {
            column: fraction
            for column, fraction in fractions.items()
            if not any(
                positions[column] <= positions[c] for c in fractions if fractions[c] > fraction
            )
        }

    def get_word(self, position: int) -> str:
        return self.words[position] if 0 <= position < len(self.words) else ""

    def locate_name(self, column: SqlColumn) -> frozenset[int]:
        """Return the positions of the words that name `column` and are not part of a value."""
        return self.linked.column_words[column] - self.value_positions

    def measure_distance(self, column: SqlColumn, span: range) -> float:
        """Return the number of content words between `span` and the name of `column`."""
        distances = []
        for position in self.locate_name(column).difference(span):
            between = self.words[min(position + 1, span.stop) : max(position, span.start)]
            content_count = sum(word not in STOP_WORDS for word in between)
            distances.append(content_count + WORD_DISTANCE * (len(between) + 1))
        return min(distances, default=len(self.words))

    def find_measures(self, span: range, excluded: Collection[SqlColumn] = ()) -> list[SqlColumn]:
        """Return the named numeric columns, the best match for the words at `span` first."""
        costs = {
            column: distance
            + 2 * (1 - fraction)
            - 0.2 * len(self.linked.column_words[column])
            + (0 if column.kind in ("number", "duration") else 0.5)
            for column, fraction in self.named_columns.items()
            if column not in excluded and self.index.get_numbers(column)
            if (distance := self.measure_distance(column, span)) < len(self.words)
        }
        return sorted(costs, key=costs.__getitem__)

    def is_label(self, column: SqlColumn, span: range) -> bool:
        """Return whether `column` is named in full, either beside `span` or for no other number."""
        is_only_number = len(self.linked.numbers) == 1 and not self.index.is_identifier(column)
        is_adjacent = self.measure_distance(column, span) < MAX_LABEL_DISTANCE
        return self.named_columns[column] == 1 and (is_adjacent or is_only_number)

    def find_operator(self, span: range) -> tuple[Cue, str] | None:
        """Return the phrase that makes the value at `span` a bound, and its SQL operator."""
        start = span.start
        if any(start - 1 in positions for positions in self.linked.column_words.values()):
            start -= 1  # "after week 3"
        while self.get_word(start - 1) in ("than", "the", "year", "of"):
            start -= 1
        for cue in self.linked.cues:
            word = self.words[cue.span.start]
            is_suffix = 0 <= cue.span.start - span.stop <= 1  # "3 wins or more"
            if not (is_suffix if word in ("or", "and") else start <= cue.span.stop <= span.start):
                continue
            operators = [OPERATORS[name] for name in cue.operations if name in OPERATORS]
            if not (comparative := COMPARATIVES.get(word)) and len(operators) == 1:
                return cue, operators[0]
            is_bound = comparative and comparative.dimension in ("amount", "position", "time")
            if comparative and is_bound and not comparative.is_superlative:
                return cue, ">" if comparative.sign > 0 else "<"
        return None
