"""Finds the columns, and their directions, to which a comparative or superlative may refer."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from components.grounding.execution.selection import Selection
from components.grounding.execution.statement import Statement
from components.tables.sql.cues import Cue
from components.tables.sql.schema import SqlColumn
from components.text.comparatives import COMPARATIVES, Comparative
from components.text.words import STOP_WORDS

# Before other nouns, "first" and "last" are often part of a name, as in "first round".
ORDERED_NOUNS = {"game", "match", "episode", "race", "year", "season", "entry", "row", "listed", ""}


class Order(NamedTuple):
    """The statement selects the rows with the largest `sign * numbers[row]`."""

    name: str
    numbers: Mapping[int, float]
    sign: int
    is_plain: bool


def list_comparatives(
    statement: Statement, cues: list[Cue] | None = None
) -> list[tuple[Cue, Comparative]]:
    """Return the comparatives among `cues`, by default the statement's, without "at least"."""
    return [
        (cue, COMPARATIVES[word])
        for cue in (statement.cues if cues is None else cues)
        if (word := statement.words[cue.span[-1]]) in COMPARATIVES
        and statement.words[cue.span[0]] not in ("at", "or", "no", "not")
    ]


def list_orders(selection: Selection, cue: Cue, comparative: Comparative) -> Iterator[Order]:
    statement, (dimension, sign, _) = selection.statement, comparative
    labels = [c for f in selection.filters if not f.number for c in f.columns if c.kind == "text"]
    named = statement.find_measures(cue.span, labels)
    if dimension in ("time", "age"):
        yield from _list_time_orders(selection, cue, comparative, named)
    elif dimension == "position" and not named:
        yield Order("position", statement.index.get_positions(selection.all_rows), -sign, True)
    elif measure := _choose_measure(selection, cue, named):
        column, is_plain = measure
        numbers = statement.index.get_numbers(column)
        # A better rank and a faster time are smaller numbers. A "higher" rank can be either.
        is_inverted = column.is_rank or (dimension == "speed" and column.kind == "duration")
        direction = -sign if is_inverted else sign
        is_direction_known = is_inverted or dimension == "amount"
        yield Order(column.name, numbers, direction, is_plain and is_direction_known)
        if is_inverted == (dimension == "amount"):
            yield Order(column.name, numbers, -direction, False)


def _list_time_orders(
    selection: Selection, cue: Cue, comparative: Comparative, named: list[SqlColumn]
) -> Iterator[Order]:
    statement, index, sign = selection.statement, selection.statement.index, comparative.sign
    dated = [column for column in selection.list_columns() if index.holds_dates(column)]
    noun = statement.get_word(cue.span.stop)
    is_plain = not comparative.is_superlative or noun in ORDERED_NOUNS or noun in STOP_WORDS
    column = next((column for column in [*named, *dated] if column in dated), None)
    if comparative.dimension == "time":
        if column:
            yield Order(column.name, index.get_numbers(column), sign, is_plain)
        yield Order(
            "position", index.get_positions(selection.all_rows), sign, is_plain and not dated
        )
        return
    if column:
        yield Order(column.name, index.get_numbers(column), -sign, is_plain and column in named)
    for column in selection.list_columns():
        if column.name.lower() == "age":
            yield Order(column.name, index.get_numbers(column), sign, True)


def _choose_measure(
    selection: Selection, cue: Cue, named: list[SqlColumn]
) -> tuple[SqlColumn, bool] | None:
    """Return the compared column, and whether the statement identifies it beyond doubt."""
    statement, index = selection.statement, selection.statement.index
    amounts = [
        column
        for column in selection.list_columns()
        if column.kind in ("number", "duration") and not index.is_identifier(column)
    ]
    stated = [c for c in amounts if any(f.number and c in f.columns for f in selection.filters)]
    for column in sorted(named, key=lambda column: column not in stated):
        is_adjacent = statement.measure_distance(column, cue.span) < 1
        is_object = is_adjacent and max(statement.locate_name(column)) >= cue.span.stop
        # An identifier, as in "the game with the most", is the subject and not the measure.
        if column.kind != "date" and (
            column.is_rank or is_object or not index.is_identifier(column)
        ):
            is_text = column.kind == "text"
            return column, not is_text or (is_adjacent and statement.named_columns[column] == 1)
    if stated:
        return stated[0], True
    return (amounts[0], False) if len(amounts) == 1 else None
