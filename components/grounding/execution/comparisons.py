"""Readings of superlatives and of comparisons between rows."""

import heapq
import operator
from collections import Counter
from collections.abc import Iterator
from itertools import compress, repeat

from components.grounding.execution.orders import Order, list_comparatives, list_orders
from components.grounding.execution.selection import Reading, Selection, Term
from components.grounding.execution.statement import Filter
from components.grounding.execution.table_index import Rows
from components.scorers.checks.arithmetic import matches_value
from components.tables.sql.cues import Cue
from components.tables.sql.mentions import NumberMention
from components.tables.sql.schema import format_value
from components.text.numbers import YEAR

VERBS = {"be", "is", "was", "have", "has", "had"}


def read_extreme(selection: Selection) -> Iterator[Reading]:
    """The stated values are in the top row of an order, possibly among a filter's rows only."""
    statement, filters, rank = selection.statement, selection.filters, 1
    has_any = "any" in statement.words  # "more than any other"
    cues = [pair for pair in list_comparatives(statement) if pair[1].is_superlative or has_any]
    if len(cues) != 1:
        return
    (cue, comparative), numbers = cues[0], statement.free_numbers
    terms: list[Term] = [cue, *numbers]
    for ordinal in statement.linked.numbers:  # "the second highest"
        if ordinal.span.stop == cue.span.start and ordinal.quantity.is_ordinal:
            rank, numbers = int(ordinal.quantity.value), [n for n in numbers if n is not ordinal]
            filters = [item for item in filters if item.number is not ordinal]
    broad = [item for item in filters if len(item.rows) > 1 and not item.number]
    for order in list_orders(selection, cue, comparative):
        for restriction in [[], *([item] for item in broad), *([broad] if len(broad) > 1 else [])]:
            claimed = [item for item in filters if item not in restriction]
            # A value that opens the sentence is more likely its subject than a restriction.
            is_subject = filters[:1] == restriction[:1] != [] and filters[0].span[0] < cue.span[0]
            for scope in selection.scopes if claimed or numbers else []:
                if not (
                    top := _select_top(order, selection.select_rows(restriction) & scope, rank)
                ):
                    continue
                is_true = (
                    not top.isdisjoint(selection.select_rows(claimed))
                    and all(top & item.rows for item in claimed)
                    and all(statement.has_number(top, number) for number in numbers)
                )
                extreme = "highest" if order.sign > 0 else "lowest"
                reason = f"the {extreme} {order.name} is in row {min(top)}"
                yield Reading(
                    is_true,
                    reason,
                    terms,
                    order.is_plain and not (is_true and is_subject),
                    ["other"],
                )
    if comparative.dimension == "amount" and len(filters) == 1:
        yield from _read_mode(selection, filters[0], cue, comparative.sign)


def _select_top(order: Order, rows: Rows, rank: int) -> Rows:
    """Return the `rows` with the `rank`-th best value, or none if there is nothing to compare."""
    values = list(map(order.numbers.get, rows))
    numbers = [value for value in values if value is not None]
    if len(numbers) < 2 or rank < 1:
        return Rows()
    levels = (heapq.nlargest if order.sign > 0 else heapq.nsmallest)(
        rank, numbers if rank == 1 else set(numbers)
    )
    return Rows(compress(rows, map(operator.eq, values, repeat(levels[-1]))))


def _read_mode(selection: Selection, item: Filter, cue: Cue, sign: int) -> Iterator[Reading]:
    """With no measure named, "A has the most" says that A is the most frequent value."""
    statement = selection.statement
    for column in [] if statement.find_measures(cue.span, item.columns) else item.columns:
        counts = Counter(statement.index.get_values(column, selection.all_rows)).values()
        if max(counts, default=0) > 1:
            is_true = len(item.rows) == (max(counts) if sign > 0 else min(counts))
            yield Reading(
                is_true, selection.describe_count([item], item.rows), [cue], is_true, ["other"]
            )


def read_comparison(selection: Selection) -> Iterator[Reading]:
    """The rows before "than", "before" or "after" compare as stated with the rows after it."""
    statement = selection.statement
    cues = [pair for pair in list_comparatives(statement) if not pair[1].is_superlative]
    if len(cues) != 1:
        return
    cue, comparative = cues[0]
    following, is_amount = statement.words[cue.span.stop :], comparative.dimension == "amount"
    if "than" not in following and comparative.dimension not in ("time", "position"):
        return
    boundary = cue.span.stop + (following.index("than") if "than" in following else 0)
    differences = [n for n in statement.linked.numbers if _is_difference(selection, cue, n)][:1]
    terms: list[Term] = [cue, *differences]
    filters = [item for item in selection.filters if item.number not in differences]
    left = [item for item in filters if item.span.start < boundary]
    right = filters[len(left) :]
    if not left and len(right) == 2 and right[0].is_rival(right[1]):  # "after A comes B"
        left, right = right[1:], right[:1]
    if not left or not right:
        return
    sides = _select_side(selection, left, right), _select_side(selection, right, left)
    if not all(sides):
        yield Reading(False, f"no row has {selection.describe(right if sides[0] else left)}", terms)
        return
    if sides[0] & sides[1]:
        return

    def is_stated_gap(gap: float) -> bool:
        return gap > 0 and all(matches_value(number.quantity, gap) for number in differences)

    orders = list(list_orders(selection, cue, comparative))
    for name, numbers, sign, is_plain in orders:
        first, second = ([numbers[row] for row in sorted(rows) if row in numbers] for rows in sides)
        if first and second:
            values = (sum(first), sum(second)) if is_amount else (first[0], second[0])
            gap = sign * (values[0] - values[1])
            # A difference of dates or times may be in another unit.
            is_decided = is_amount or gap <= 0 or is_stated_gap(gap)
            reason = (
                f"the {name} is {format_value(values[0])} for {selection.describe(left)} "
                f"and {format_value(values[1])} for {selection.describe(right)}"
            )
            is_plain = is_plain and is_decided and len(first) == len(second) == 1
            yield Reading(is_stated_gap(gap), reason, terms, is_plain)
    if is_amount and max(map(len, sides)) > 1 and not any(order.is_plain for order in orders):
        reason = ", and ".join(map(selection.describe_count, (left, right), sides))
        yield Reading(
            is_stated_gap(comparative.sign * (len(sides[0]) - len(sides[1]))), reason, terms
        )


def _select_side(selection: Selection, filters: list[Filter], opposite: list[Filter]) -> Rows:
    """Select one side of a comparison. A broad condition of the other side may apply to both."""
    rows = selection.select_rows(filters)
    shared = [f for f in opposite if len(f.rows) > 1 and not any(map(f.is_rival, filters))]
    return rows & selection.select_rows(shared) or rows


def _is_difference(selection: Selection, cue: Cue, number: NumberMention) -> bool:
    """Return whether `number` is the gap, as in "3 points more than" and "higher by 3"."""
    statement, span = selection.statement, number.span
    if not span or number.quantity.is_ordinal or YEAR.fullmatch(number.literal):
        return False
    if any(span.start in item.span and not item.number for item in selection.filters):
        return False
    is_before = 0 <= cue.span.start - span.stop <= 1 and statement.get_word(span.stop) not in VERBS
    return is_before or statement.get_word(span.start - 1) == "by"
