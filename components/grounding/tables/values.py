"""Requires a source for each number of a step, and a citation for each value that it names."""

import re
from collections.abc import Iterator

from components.grounding.execution.statement import Filter
from components.grounding.penalties import PENALTIES
from components.grounding.result import ClaimResult
from components.grounding.stems import Stems, get_stems, select_numbers
from components.grounding.tables.context import TraceState, is_selected
from components.records import Cell
from components.scorers.checks.arithmetic import derive_values, matches_value
from components.text.numbers import Quantity, find_quantities
from components.text.tokens import format_number, tokenize

COMPUTATION = re.compile(
    r"(?i)[=~≈]|\b(?:total\w*|sum|average|difference|margin|about|roughly|nearly|times|appears)\b"
)
COUNTING = re.compile(r"(?i)\b(?:total|count|of them|there (?:are|were)|gives)|\d (?:\w+ )?\w+s\b")
SAME_ROW_SEVERITY = 0.15  # for an uncited number of a cited row


def check_numbers(
    result: ClaimResult, state: TraceState, text: str, cited: list[Cell], filters: list[Filter]
) -> None:
    """`filters` are the table's values that `text` names."""
    context, known = state.context, state.get_sourced_stems(cited)
    in_rows = Stems().union(
        *map(context.get_row_stems, {row for row, _ in state.used_cells.union(cited)})
    )
    in_table = {item.number.literal for item in filters if item.number}
    cited_numbers = select_numbers(stem for cell in cited for stem in context.get_cell_stems(cell))
    # A new number may be a misquotation of a cited number that the step does not state.
    unstated = cited_numbers - get_stems(text)
    penalties: dict[str, str] = {}
    for quantity in find_quantities(text):
        number, digits = (
            format_number(quantity.value),
            text[quantity.start : quantity.end].split()[0],
        )
        if known & {number, digits.strip("()")} or (number == "0" and not unstated):
            continue
        is_similar = any(abs(len(number) - len(other)) <= 1 for other in unstated)
        if _is_derived(state, quantity, text, cited, needs_count_word=is_similar):
            state.derived.add(number)
        elif number in state.answer_stems and not (is_similar and number in in_table):
            state.unsourced.add(number)  # the check of the answer decides it
        elif not is_similar and (number in in_rows or number in in_table):
            severity = SAME_ROW_SEVERITY if number in in_rows else 1
            result.apply_penalty("uncited_value", "states numbers that it does not cite", severity)
        elif not quantity.is_spelled:
            state.unsourced.add(number)
            if is_similar and number not in in_rows:
                penalties[number] = "misquotation"
            elif len(number) in map(len, cited_numbers) and not COMPUTATION.search(text):
                penalties[number] = "unsourced_number"
            else:
                penalties[number] = "unchecked_result"
    if penalties:
        number = min(penalties, key=lambda number: PENALTIES[penalties[number]])
        result.apply_penalty(penalties[number], f"nothing cited gives {number}")
    for cell_text in _find_misquoted_cells(text, [context.evidence.get_text(c) for c in cited]):
        result.apply_penalty("misquotation", f"misquotes '{cell_text}'")


def check_named_cells(
    result: ClaimResult, state: TraceState, text: str, cited: list[Cell], filters: list[Filter]
) -> None:
    """Penalize the `filters` that no cited cell matches, unless the question names them too."""
    context, evidence = state.context, state.used_cells.union(cited)
    unquoted = [cell for cell in cited if not context.is_quoted(cell, get_stems(text))]
    is_substitution = len(unquoted) == 1 and max(len(cited), len(filters)) <= 2
    is_substitution = is_substitution and not context.is_column_named(unquoted[0], get_stems(text))
    for item in filters:
        if not item.is_exact or item.is_threshold or not item.columns:
            continue
        if any(is_selected(item, c) for c in evidence) or any(
            item.rows == a.rows for a in context.anchors
        ):
            continue
        if not item.number and item.rows.isdisjoint(row for row, _ in evidence):
            result.apply_penalty("uncited_value", "names entries that it does not cite")
        if is_substitution and not context.is_anchor(cell := unquoted[0]):
            is_neighbour = cell[0] in item.rows or context.index.get_column(cell) in item.columns
            reason = f"cites '{context.evidence.get_text(cell)}' for another value"
            result.apply_penalty("misquotation", reason, 1 if is_neighbour else 0)


def _is_derived(
    state: TraceState, quantity: Quantity, text: str, cited: list[Cell], needs_count_word: bool
) -> bool:
    """Return whether counting or arithmetic on the cited cells can give `quantity`."""
    index, stems = state.context.index, get_stems(text)
    operands = (
        select_numbers(stems | state.stated) - state.unsourced - {format_number(quantity.value)}
    )
    groups = [sorted(map(float, numbers)) for numbers in (operands & stems, operands)]
    counts = {index.row_count}
    for cells in (set(cited), state.used_cells.union(cited)):
        counts.add(len({row for row, _ in cells}))
        for column in set(map(index.get_column, cells)):
            rows = sorted(row for row, column_index in cells if column_index == column.index)
            counts |= {len(rows), rows[-1] - rows[0] + 1}
            numbers = index.get_numbers(column)
            groups.append([numbers[row] for row in rows if row in numbers])
    if quantity.value in counts and (
        not needs_count_word or quantity.is_spelled or COUNTING.search(text)
    ):
        return True
    return any(
        matches_value(quantity, value) for group in groups for value in derive_values(group, text)
    )


def _find_misquoted_cells(text: str, cells: list[str]) -> Iterator[str]:
    """Yield the cells of three or more tokens that `text` quotes with one number changed."""
    tokens, by_tokens = tokenize(text), {tokenize(cell): cell for cell in cells}
    for expected, cell in by_tokens.items():
        runs = {tokens[i : i + len(expected)] for i in range(len(tokens) - len(expected) + 1)}
        for run in runs - by_tokens.keys() if len(expected) > 2 and expected not in runs else ():
            changed = [pair for pair in zip(expected, run, strict=True) if pair[0] != pair[1]]
            if len(changed) == 1 and len(select_numbers(changed[0])) == 2:
                yield cell
