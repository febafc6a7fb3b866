"""Measures how much of a question a query accounts for, without looking at any answer."""

from dataclasses import dataclass

from components.tables.sql.cues import Cue, Operation
from components.tables.sql.linking import LinkedQuestion
from components.tables.sql.schema import SqlColumn
from components.tables.sql.value_index import split_header

# Rewards for the words of the question that a query uses, and costs of what it adds.
VALUE_REWARD = 2.0
EXTRA_VALUE_WORD_REWARD = 0.3
HEADER_WORD_REWARD = 1.0
REQUIRED_CUE_REWARD = 1.5
OPTIONAL_CUE_REWARD = 0.6
CONDITION_COST = 0.6
OPERATION_COST = 0.25
UNREQUESTED_OPERATION_COST = 0.4
UNNAMED_COLUMN_COST = 0.7
PARTLY_NAMED_COLUMN_COST = 0.25  # as "team" names the column "Home team"
REQUIRED_STRENGTH = 0.85  # a query must use a value that the question names this clearly


@dataclass(frozen=True)
class QueryFeatures:
    """What a query, or a part of one, does. Parts combine with `|`."""

    operations: frozenset[Operation] = frozenset()
    columns: frozenset[SqlColumn] = frozenset()  # selected, sorted or aggregated
    filter_columns: frozenset[SqlColumn] = frozenset()  # implied by a value that is named
    values: frozenset[tuple[range, float]] = frozenset()  # each literal's span and strength
    condition_count: int = 0

    def __or__(self, other: "QueryFeatures") -> "QueryFeatures":
        return QueryFeatures(
            self.operations | other.operations,
            self.columns | other.columns,
            self.filter_columns | other.filter_columns,
            self.values | other.values,
            self.condition_count + other.condition_count,
        )

    @property
    def value_words(self) -> set[int]:
        return {index for span, _ in self.values for index in span}


def measure_fit(question: LinkedQuestion, features: QueryFeatures) -> float:
    """Return a score by which to rank the candidate queries of one question."""
    value_words = features.value_words
    header_words = _collect_header_words(question, features) - value_words
    fit = HEADER_WORD_REWARD * len(header_words) - OPERATION_COST * len(features.operations)
    fit -= CONDITION_COST * features.condition_count
    for span, strength in features.values:
        fit += VALUE_REWARD * strength**2 + EXTRA_VALUE_WORD_REWARD * (len(span) - 1)
    # A cue asks for one operation, so "after" cannot justify both a next row and a last one.
    unrequested = set(features.operations)
    for cue in sorted(question.cues, key=lambda cue: (not cue.is_required, len(cue.operations))):
        if (matching := cue.operations & features.operations) and value_words.isdisjoint(cue.span):
            is_counted = cue.is_required or not matching.isdisjoint(unrequested)
            fit += (
                (REQUIRED_CUE_REWARD if cue.is_required else OPTIONAL_CUE_REWARD)
                if is_counted
                else 0
            )
            unrequested.discard(min(matching & unrequested or matching))
    fit -= UNREQUESTED_OPERATION_COST * len(unrequested)
    for column in features.columns:
        named_count = len(question.column_words[column] - value_words)
        if not named_count:
            fit -= UNNAMED_COLUMN_COST
        elif named_count < len(split_header(column.name)):
            fit -= PARTLY_NAMED_COLUMN_COST
    return fit


def find_unused_cues(question: LinkedQuestion, features: QueryFeatures) -> list[Cue]:
    """Return the phrases that ask for an operation which the query lacks."""
    used_words = features.value_words | _collect_header_words(question, features)
    return [
        cue
        for cue in question.cues
        if cue.is_required
        and not cue.operations & features.operations
        and not used_words.issuperset(cue.span)
        and not question.title_words.issuperset(cue.span)
    ]


def find_unused_values(question: LinkedQuestion, features: QueryFeatures) -> list[range]:
    """Return the spans of the cells and numbers that the question names and the query ignores."""
    used_words = features.value_words | _collect_header_words(question, features)
    used_words |= question.title_words
    spans = [
        value.span
        for value in question.values
        if value.strength >= REQUIRED_STRENGTH and len(value.column.distinct_values) > 1
    ]
    spans += [number.span for number in question.numbers if question.find_comparisons(number.span)]
    return [span for span in dict.fromkeys(spans) if span and used_words.isdisjoint(span)]


def find_unused_columns(question: LinkedQuestion, features: QueryFeatures) -> list[SqlColumn]:
    """Return the numeric columns that the question names in full and the query ignores."""
    used_words = features.value_words | _collect_header_words(question, features)
    used_words |= {index for cue in question.cues for index in cue.span}
    return [
        column
        for column, indices in question.column_words.items()
        if column.typed.is_additive
        and len(indices - used_words) >= max(1, len(split_header(column.name)))
    ]


def _collect_header_words(question: LinkedQuestion, features: QueryFeatures) -> set[int]:
    columns = features.columns | features.filter_columns
    return {index for column in columns for index in question.column_words[column]}
