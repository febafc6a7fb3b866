"""Readings of counts, sums, means and quantifiers, which depend on every row of the table."""

import operator
from collections.abc import Callable, Iterator
from decimal import Decimal

from components.grounding.execution.selection import Reading, Selection, Term, group_rivals
from components.scorers.checks.arithmetic import matches_value
from components.tables.sql.cues import Operation
from components.tables.sql.schema import format_value

COMPARISONS = {">": operator.gt, "<": operator.lt, ">=": operator.ge, "<=": operator.le}
DURATION_UNITS = {"season", "year", "month", "week", "day", "hour", "minute", "second"}


def read_count(selection: Selection) -> Iterator[Reading]:
    """A number is the count of the selected rows, or of the distinct values of its noun."""
    statement, filters, counts = selection.statement, selection.filters, selection.statement.counts
    noun = statement.get_word(counts[0].span.stop) if counts else ""
    if not counts or len(counts) > (2 if noun == "of" else 1):
        return
    count = counts[0].quantity.value
    is_membership = noun == "of" and count == 1  # "A is one of 4 that ..."
    if is_membership and len(counts) == 2 and len(filters) > 1:
        rows = selection.select_rows(filters[1:])
        is_true = len(rows) == counts[1].quantity.value and not rows.isdisjoint(filters[0].rows)
        yield Reading(is_true, selection.describe_count(filters[1:], rows), counts)
    terms: list[Term] = [*counts]
    compare: Callable[[int, Decimal], bool] = operator.eq
    if bound := statement.find_operator(counts[0].span):
        terms, compare = [*counts, bound[0]], COMPARISONS[bound[1]]
    noun_span = range(counts[0].span.stop, counts[0].span.stop + 2)
    noun_columns = [
        c for c in selection.list_columns() if statement.linked.column_words[c] & {*noun_span}
    ]
    is_row_count = not is_membership and noun.removesuffix("s") not in DURATION_UNITS
    is_row_count = (
        is_row_count and len(statement.unknown_words) < 2 and "each" not in statement.words
    )
    # Listed members, as in "2 rows, A and B, have ...", are not conditions.
    broad = [item for item in filters if len(item.rows) > 1 or item.is_threshold]
    for conditions in [broad, filters] if broad and len(filters) - len(broad) > 1 else [filters]:
        is_exact = len(conditions) == 1 or all(item.is_exact for item in conditions)
        for scope in selection.scopes:
            rows = selection.select_rows(conditions) & scope
            sizes = [len(set(statement.index.get_values(column, rows))) for column in noun_columns]
            is_true = any(compare(size, count) for size in [len(rows), *sizes])
            is_plain = is_row_count and bool(conditions) and (is_true or is_exact)
            is_plain = is_plain or (is_true and not statement.unknown_words)
            yield Reading(is_true, selection.describe_count(conditions, rows), terms, is_plain)


def read_quantifier(selection: Selection) -> Iterator[Reading]:
    """One filter's rows contain the others' rows, as in "only A has B" and "all A have B"."""
    statement, filters = selection.statement, selection.filters
    groups = group_rivals([item for item in filters if item.rows != selection.all_rows] or filters)
    if statement.counts or not groups:
        return
    first = selection.select_rows(groups[0])
    rest = selection.select_rows(item for group in groups[1:] for item in group)
    # English puts the subject on either side of the quantifier, so both inclusions are readings.
    if "only" in statement.words and len(groups) > 1:
        is_true = bool(first & rest) and (rest <= first or (len(first) > 1 and first <= rest))
    elif {"all", "every", "always"} & set(statement.words) and len(groups[0]) == 1:
        is_true = (len(groups) > 1 and first <= rest) or (len(rest) > 1 and rest <= first)
    else:
        return
    exceptions = (rest - first if "only" in statement.words else first - rest) or first ^ rest
    reason = f"{selection.describe(filters)} has no exception"
    if not is_true:
        reason = (
            f"row {min(exceptions, default=0)} is an exception to {selection.describe(filters)}"
        )
    yield Reading(is_true, reason, is_plain=is_true or len(groups) > 1)


def read_aggregate(selection: Selection) -> Iterator[Reading]:
    """A number is the sum or the mean of a named column over the selected rows."""
    statement = selection.statement
    cues = statement.find_cues(Operation.AVERAGE) or statement.find_cues(Operation.SUM)
    # The result may happen to equal a cell.
    last_value = [item.number for item in selection.filters if item.number][-1:]
    numbers = [*statement.free_numbers, *statement.counts] or last_value
    measures = statement.find_measures(cues[0].span) if cues else []
    if len(numbers) != 1 or not measures or statement.index.holds_dates(measures[0]):
        return
    column, is_mean = measures[0], Operation.AVERAGE in cues[0].operations
    rows = selection.select_rows(f for f in selection.filters if f.number is not numbers[0])
    by_row = statement.index.get_numbers(column)
    for scope in selection.scopes:
        if values := [by_row[row] for row in rows & scope if row in by_row]:
            result = sum(values) / len(values) if is_mean else sum(values)
            name = f"{'mean' if is_mean else 'sum'} of {column.name} over {len(values)} rows"
            yield Reading(
                matches_value(numbers[0].quantity, result, may_round=is_mean),
                f"the {name} is {format_value(result)}",
                [cues[0], numbers[0]],
                is_plain=column.kind != "text" and not statement.index.is_identifier(column),
                words=["combined"],
            )
