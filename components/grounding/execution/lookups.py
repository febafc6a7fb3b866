"""Readings of statements about which values share a row."""

from collections.abc import Iterator
from itertools import combinations

from components.grounding.execution.selection import Reading, Selection, group_rivals
from components.grounding.execution.statement import Filter
from components.grounding.execution.table_index import Rows
from components.tables.sql.cues import Operation
from components.tables.sql.schema import SqlColumn
from components.tables.sql.value_index import split_header


def read_lookup(selection: Selection) -> Iterator[Reading]:
    """The values share a row, or each of several subjects has the values that are said of it."""
    statement, filters = selection.statement, selection.filters
    groups, numbers = group_rivals(filters), statement.free_numbers
    if not filters or not (row_sets := _select_subjects(selection, groups)):
        return
    phrase = selection.describe(filters)
    if reason := _find_mislabelled_value(selection):
        yield Reading(False, reason, numbers)
    elif not all(row_sets):
        list_count = sum(len(group) > 1 for group in groups)
        yield Reading(False, f"no row has {phrase}", numbers, is_plain=list_count < 2)
    elif absent := [n for n in numbers if not statement.has_number(Rows().union(*row_sets), n)]:
        # The number may also be a count, a sum, a percentage or a part of a name.
        quantity = absent[0].quantity
        is_plain = (
            len(absent) == 1
            and statement.linked.text[quantity.end : quantity.end + 1] in " .,)"
            and quantity.unit != "%"
            and sum(map(len, row_sets)) <= len(row_sets) + 1
            and not statement.find_cues(Operation.SUM)
        )
        yield Reading(False, f"no row with {phrase} has {absent[0].literal}", numbers, is_plain)
    else:
        is_labelled = all(item.columns & statement.named_columns.keys() for item in filters)
        is_complete = is_labelled and not _list_unbound_columns(selection)
        is_plain = len(groups) > 1 or bool(numbers) or is_complete
        yield Reading(True, f"the table has {phrase}", numbers, is_plain)


def read_negation(selection: Selection) -> Iterator[Reading]:
    """No row has the values, as in "A is not B" and "no A is B"; or "A has no wins"."""
    statement, filters = selection.statement, selection.filters
    cues = statement.find_cues(Operation.EMPTY)
    if len(cues) != 1 or not filters:
        return
    subject = [item for item in filters if item.span.start < cues[0].span.start]
    predicate = filters[len(subject) :]
    if not (subject_rows := selection.select_rows(subject)):
        yield Reading(False, f"no row has {selection.describe(subject)}", cues, is_plain=False)
    elif predicate:
        is_contrast = any(a.is_rival(b) for a in subject for b in predicate)  # "A, not B"
        if not is_contrast and not _find_mislabelled_value(selection):
            rows = selection.select_rows(filters)
            is_complete = not statement.unknown_words and not _list_unbound_columns(selection)
            reason = selection.describe_count(filters, rows)
            yield Reading(not rows, reason, cues, is_plain=is_complete or not rows)
    elif measures := statement.find_measures(cues[0].span, selection.bound_columns):
        numbers = statement.index.get_numbers(measures[0])
        is_zero = not any(numbers.get(row) for row in subject_rows)
        value = "0" if is_zero else "not 0"
        yield Reading(
            is_zero, f"the {measures[0].name} of {selection.describe(subject)} is {value}", cues
        )


def read_equality(selection: Selection) -> Iterator[Reading]:
    """Two rows have the same value in a named column."""
    statement = selection.statement
    cues = [cue for cue in statement.cues if statement.words[cue.span.start] == "same"]
    pairs = [(a, b) for a, b in combinations(selection.filters, 2) if a.is_rival(b)]
    if len(cues) != 1 or len(pairs) != 1:
        return
    costs = {
        column: statement.measure_distance(column, cues[0].span) - fraction
        for column, fraction in statement.named_columns.items()
        if column not in pairs[0][0].columns
    }
    if costs:
        column = min(costs, key=costs.__getitem__)
        rows = selection.select_rows(item for item in selection.filters if item not in pairs[0])
        first, second = (statement.index.get_values(column, item.rows & rows) for item in pairs[0])
        is_same = not set(first).isdisjoint(second)
        reason = (
            f"{selection.describe(pairs[0])} {'agree' if is_same else 'differ'} in {column.name}"
        )
        yield Reading(is_same, reason, cues, words=["same"])


def _select_subjects(selection: Selection, groups: list[list[Filter]]) -> list[Rows]:
    """Return the rows of each subject, or nothing if the values cannot be assigned to subjects."""
    lists = [group for group in groups if len(group) > 1]
    shared = [group[0] for group in groups if len(group) == 1]
    if not lists:
        return [selection.select_rows(shared)]
    row_sets = []
    if len(set(map(len, lists))) == 1:  # "A and B have 1 and 2", "A and B both have 1"
        row_sets = [selection.select_rows([*items, *shared]) for items in zip(*lists, strict=True)]
    return (
        row_sets
        if row_sets and all(row_sets)
        else _select_segments(selection, lists[0][0]) or row_sets
    )


def _select_segments(selection: Selection, leader: Filter) -> list[Rows]:
    """Read "A (1), B (2), C (2)" as one subject for each value in the column of `leader`."""
    segments: list[list[Filter]] = [[]]
    for item in selection.filters:
        if item.columns & leader.columns and any(f.columns & leader.columns for f in segments[-1]):
            segments.append([])
        segments[-1].append(item)
    row_sets = list(map(selection.select_rows, segments))
    is_one_column = all(item.columns & leader.columns for item in selection.filters)
    is_list = is_one_column or all(len(segment) > 1 for segment in segments)
    return row_sets if is_list and all(row_sets) else []


def _list_unbound_columns(selection: Selection) -> list[SqlColumn]:
    """Return the columns that are named in full, and to which no value belongs."""
    statement = selection.statement
    return [
        column
        for column, fraction in statement.named_columns.items()
        if fraction == 1 and column not in selection.bound_columns and statement.locate_name(column)
    ]


def _find_mislabelled_value(selection: Selection) -> str | None:
    """Describe a value that is labelled with a sibling column, as "away team" for "home team"."""
    statement = selection.statement
    for label in _list_unbound_columns(selection):
        words = split_header(label.name)
        for item in selection.filters:
            is_sibling = all(
                len(split_header(column.name)) == len(words)
                and not set(words).isdisjoint(split_header(column.name))
                and statement.named_columns.get(column, 0) < 1
                for column in item.columns
            )
            if item.columns and is_sibling and statement.measure_distance(label, item.span) < 1:
                return f"{selection.describe([item])} is no {label.name}"
    return None
