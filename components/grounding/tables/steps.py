"""Checks a step of a table trace: each claim by execution, and each citation by its use."""

import re
from statistics import fmean

from components.grounding.execution.checker import check_statement, parse_clauses
from components.grounding.execution.statement import Filter
from components.grounding.result import ClaimResult
from components.grounding.stems import Stems, get_stems, select_numbers
from components.grounding.tables.context import TraceState
from components.grounding.tables.sentences import (
    find_row_references,
    list_assertions,
    strip_references,
)
from components.grounding.tables.values import check_named_cells, check_numbers
from components.records import Cell
from components.scorers.checks.arithmetic import Calculation, find_calculations
from components.scorers.checks.finding import Finding
from components.text.tokens import format_number

MIN_USAGE = 0.6  # a cited cell with this usage counts as evidence
FULL_USAGE = 0.8  # honest steps cite a few cells that they do not spell out
# A divisor or a factor of 100 is part of the method, and needs no source.
CONSTANT = re.compile(r"(?:/|÷|by) ?\d+\b|[*×] ?100\b")


def check_step(state: TraceState, text: str, cited: list[Cell]) -> ClaimResult:
    """Check one step, and record in `state` what it establishes."""
    result, plain, context = ClaimResult(), strip_references(text), state.context
    stems, rows = get_stems(plain), find_row_references(text)
    usage = {cell: _measure_usage(state, cell, stems, rows, cited) for cell in cited}
    state.usage |= {cell: max(value, state.usage.get(cell, 0)) for cell, value in usage.items()}
    state.used_cells |= {cell for cell, value in usage.items() if value >= MIN_USAGE}
    if usage:
        severity = 1 - fmean(usage.values()) / FULL_USAGE
        result.apply_penalty("unused_citation", "cites cells and says nothing of them", severity)
    if rows and rows.isdisjoint(row for row, _ in state.usage):
        result.apply_penalty("uncited_row", f"names row {min(rows)}, and cites nothing in it")
    filters: list[Filter] = []
    for sentence in list_assertions(text):
        calculations = list(find_calculations(strip_references(sentence)))
        for calculation in calculations:
            result.add_finding(_check_calculation(state, calculation, cited))
        for statement in [] if calculations else parse_clauses(context.index, sentence):
            result.add_finding(finding := check_statement(statement, context.scopes))
            if finding.status == "verified":
                results = {n.literal for n in (*statement.counts, *statement.free_numbers)}
                state.derived |= results - state.get_sourced_stems(cited)
            filters += statement.filters
    check_numbers(result, state, plain, cited, filters)
    check_named_cells(result, state, plain, cited, filters)
    state.stated |= stems
    return result


def _check_calculation(state: TraceState, calculation: Calculation, cited: list[Cell]) -> Finding:
    known = state.get_sourced_stems(cited)
    operands = select_numbers(get_stems(CONSTANT.sub("", calculation.text)))
    if calculation.result:
        operands.discard(format_number(calculation.result.value))
    if calculation.is_true and not operands <= known:
        return Finding("unverified", f"an operand of '{calculation.text}' is not cited", 0.5)
    if calculation.is_true:
        state.derived |= select_numbers(get_stems(calculation.text)) - known
    return calculation.finding


def _measure_usage(
    state: TraceState, cell: Cell, stems: Stems, rows: set[int], cited: list[Cell]
) -> float:
    """Return how fully a step with `stems` that names `rows` speaks of `cell`, from 0 to 1."""
    context = state.context
    is_column_named = context.is_column_named(cell, stems)
    if context.is_quoted(cell, stems) or (cell[0] in rows and is_column_named):
        return 1.0
    if state.usage.get(cell) == 1:  # an earlier step quoted it
        return 0.9
    column_ends = [(0, cell[1]), (context.index.row_count - 1, cell[1])]
    is_survey = is_column_named and len({column for _, column in cited}) <= 3
    is_blank = not context.get_cell_stems(cell) and re.search("empt|blank|mis", " ".join(stems))
    if is_survey or is_blank or ("row" in stems and cited == column_ends):
        return 0.8
    # Naming a row covers up to two more of its cells.
    is_quoted = [context.is_quoted(other, stems) for other in cited if other[0] == cell[0]]
    if (cell[0] in rows or any(is_quoted)) and is_quoted.count(False) <= 2:
        return 0.8
    if cell in state.used_cells or context.is_quoted(cell, state.trace_stems):
        return 0.65
    question = context.question_stems
    is_asked = context.is_column_named(cell, question) or context.is_quoted(cell, question)
    return 0.5 if is_column_named or is_asked else 0.0
