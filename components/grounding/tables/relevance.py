"""Checks that the cited cells of a table trace are the ones that the question is about."""

import math
import re
from collections import Counter
from statistics import fmean

from components.grounding.execution.orders import list_comparatives
from components.grounding.result import Subscore
from components.grounding.stems import get_stems, select_numbers
from components.grounding.tables.context import TraceState, is_selected
from components.records import Cell, Trace, format_answer
from components.text.comparatives import COMPARATIVES
from components.text.numbers import find_quantities
from components.text.tokens import format_number, tokenize

FULL_COVERAGE = 0.8
COVERAGE_PRIOR = 0.7  # keeps one accidental match from deciding the coverage
MIN_SENTENCE_TOKENS = 4
FULL_RELEVANCE = 0.8
FULL_MEAN_USAGE = 0.75
GENERIC_STEMS = get_stems("total number name list table row entries first last top")
COMPARISON_WORDS = {*COMPARATIVES, "than", "vs", "only", "leads", "leading"}


def check_relevance(
    result: Subscore, state: TraceState, answer_cells: set[Cell], trace: Trace
) -> None:
    context, text = state.context, " ".join(step.text for step in trace.steps)
    result.apply_penalty(
        "question_not_covered",
        "cites too little of what the question names",
        1 - _measure_coverage(state) / FULL_COVERAGE,
    )
    result.apply_penalty(
        "irrelevant_citation",
        "cites cells that the question does not need",
        1 - (_measure_relevance(state, answer_cells) / FULL_RELEVANCE) ** 1.5,
    )
    severity = 1 - fmean(state.usage.values()) / FULL_MEAN_USAGE
    result.apply_penalty("irrelevant_citation", "cites cells that no step uses", severity)
    if uncited := _find_uncited_measures(state, text):
        cited_count = sum(column == min(uncited)[1] for _, column in state.used_cells)
        reason = f"states a {context.get_header(min(uncited))} that no step cites"
        result.apply_penalty(
            "uncited_measure", reason, 1 - (cited_count / (cited_count + len(uncited))) ** 2
        )
    words = set(re.findall(r"[a-z]+|[<>]", text.lower()))
    is_extreme = any(
        c.is_superlative and c.dimension == "amount"
        for _, c in list_comparatives(context.statement)
    )
    if is_extreme and words.isdisjoint(COMPARISON_WORDS):
        result.apply_penalty("missing_comparison", "no step makes the comparison that is asked for")
    copied = {token for cell in state.usage for token in tokenize(context.evidence.get_text(cell))}
    answer = set(tokenize(format_answer(trace.answer)))
    is_sentence = len(answer - copied) > 1 and len(answer) >= MIN_SENTENCE_TOKENS
    if set(tokenize(text)) <= copied | answer and not is_sentence:
        result.apply_penalty("no_claim", "lists cells, and claims nothing about them")
    if answer_cells and not _has_supporting_citation(state, answer_cells, words):
        result.apply_penalty(
            "answer_only", "cites the answer, and nothing that shows why it is the answer"
        )


def _measure_coverage(state: TraceState) -> float:
    """Return the weighted fraction of the question's values and columns that are cited."""
    context, cells = state.context, state.used_cells
    rows = {row for row, _ in cells}
    terms = []
    for anchor in context.anchors:
        weight = math.log(1 + context.index.row_count / len(anchor.rows))
        weight *= min(len(anchor.span), 2) if anchor.is_exact else 0.5
        if any(
            is_selected(anchor, cell)
            or context.is_quoted(cell, get_stems(context.statement.linked.get_phrase(anchor.span)))
            for cell in cells
        ):
            terms.append((weight, 1.0))
        else:
            terms.append((weight, 0.0 if rows.isdisjoint(anchor.rows) else 0.7))
    cited = {s for c in cells for s in get_stems(context.get_header(c)) | context.get_cell_stems(c)}
    headers = {s for column in context.statement.linked.columns for s in get_stems(column.name)}
    for stem in (headers & context.question_stems) - GENERIC_STEMS:
        terms.append((1.0, 1.0 if stem in cited else 0.4))
    covered = math.fsum(weight * value for weight, value in terms)
    return (COVERAGE_PRIOR + covered) / (COVERAGE_PRIOR + math.fsum(weight for weight, _ in terms))


def _measure_relevance(state: TraceState, answer_cells: set[Cell]) -> float:
    """Return how far the cited cells lie in the rows and columns of the question and the answer."""
    context = state.context
    filters = context.statement.filters
    targets = answer_cells | {
        c for c in state.used_cells if any(is_selected(f, c) for f in filters)
    }
    targets |= {
        c
        for c in state.used_cells
        if context.get_cell_stems(c) & state.answer_stems - state.derived
    }
    rows = {row for row, _ in targets}
    columns = {
        c[1]
        for c in state.usage
        if c in targets or context.is_column_named(c, context.question_stems)
    }
    has_named_rows = any(anchor.is_exact and not anchor.number for anchor in context.anchors)
    if len(columns) < 2 and not has_named_rows:
        # The question may not use the header of its measure, so assume the most cited column.
        others = Counter(column for _, column in sorted(state.used_cells) if column not in columns)
        columns |= {column for column, _ in others.most_common(1)}
    weights = {  # by whether the row, and the column, is a target
        (True, True): 1.0,
        (True, False): 0.6,
        (False, True): 0.5 if has_named_rows and not context.is_relative else 1.0,
        (False, False): 0.1,
    }
    return fmean(weights[row in rows, column in columns] for row, column in state.usage)


def _find_uncited_measures(state: TraceState, text: str) -> set[Cell]:
    """Return the cells of the asked columns that the steps state, but cite only the row of."""
    context = state.context
    cited = select_numbers(s for cell in state.usage for s in context.get_cell_stems(cell))
    written = {format_number(q.value) for q in find_quantities(text) if not q.is_spelled}
    stated = (written & state.stated) - cited - state.derived - context.question_stems
    return {
        (row, column.index)
        for column, fraction in context.statement.named_columns.items()
        for row, _ in state.usage
        if fraction == 1 and context.index.get_numbers(column).get(row) in set(map(float, stated))
        if column.kind == "number" and not context.index.is_identifier(column)
    }


def _has_supporting_citation(state: TraceState, answer_cells: set[Cell], words: set[str]) -> bool:
    """Return whether the trace cites or checks anything that singles out the answer."""
    context = state.context
    others = state.used_cells - answer_cells
    if state.answer_stems & state.derived or len({row for row, _ in answer_cells}) > 1:
        return True
    if any(
        context.is_anchor(cell) and context.get_cell_stems(cell) - state.answer_stems
        for cell in state.used_cells
    ):
        return True
    if others:
        return True
    # With nothing else cited, a step must name the extreme or the position of the cell.
    return (
        any(COMPARATIVES[word].is_superlative for word in words & COMPARATIVES.keys())
        and not context.anchors
    )
