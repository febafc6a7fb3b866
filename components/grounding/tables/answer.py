"""Checks the answer of a table trace: by execution, and against the steps that lead to it."""

import re
from dataclasses import replace
from statistics import fmean

from components.grounding.execution.checker import check_statement, parse_clauses
from components.grounding.execution.question import check_question
from components.grounding.result import FULL_OVERLAP, ClaimResult
from components.grounding.stems import Stems, get_stems, select_numbers
from components.grounding.tables.context import TraceState
from components.grounding.tables.sentences import REPORT, strip_references
from components.records import Answer, Cell, Trace, format_answer, get_answer_items, get_item_index
from components.scorers.checks.finding import decide
from components.tables.sql.cues import Operation
from components.text.answer_match import parse_boolean
from components.text.tokens import tokenize
from components.text.words import NEGATION, is_yes_no_question

VERB = re.compile(r"\b(?:is|was|are|were|has|had|have)\b")
MIN_SENTENCE_STEMS = 5  # an answer with this many stems, which is not just cells, is a sentence


def find_answer_cells(state: TraceState, answer: Answer) -> set[Cell]:
    """Return the used cells that hold an item of `answer`."""

    def find_cells(item: str) -> set[Cell]:
        stems = get_stems(item)
        return {
            cell
            for cell in state.used_cells
            if stems and (cell_stems := state.context.get_cell_stems(cell))
            if stems <= cell_stems or (cell_stems <= stems and not _is_sentence(item))
        }

    cells: set[Cell] = set()
    for item in get_answer_items(answer):
        parts = [find_cells(part) for part in re.split(r",? (?:and|or) |[,;] ", item)]
        cells.update(*(parts if all(parts) else [find_cells(item)]))
    return cells


def check_answer(
    result: ClaimResult, state: TraceState, answer_cells: set[Cell], trace: Trace
) -> None:
    context, text = state.context, format_answer(trace.answer)
    if (verdict := parse_boolean(text)) is not None and is_yes_no_question(context.question):
        _check_verdict(result, state, verdict, trace)
    elif _is_sentence(text) and not answer_cells:
        _check_sentence(result, state, text)
    else:
        columns = [set(map(context.index.get_column, c)) for c in (answer_cells, state.used_cells)]
        result.add_finding(check_question(context.statement, trace.answer, *columns))
        if result.finding.status == "contradicted":
            return
        _check_derivation(result, state, trace)
        if answer_cells and not state.answer_stems & state.derived:
            _check_location(result, state, answer_cells, trace)


def _is_sentence(text: str) -> bool:
    return len(get_stems(text)) >= (3 if VERB.search(text) else MIN_SENTENCE_STEMS)


def _check_verdict(result: ClaimResult, state: TraceState, verdict: bool, trace: Trace) -> None:
    context, last_text = state.context, trace.steps[-1].text
    statement = ClaimResult()
    for clause in parse_clauses(context.index, context.question.removeprefix("Verify:")):
        statement.add_finding(check_statement(clause))
    finding = statement.finding
    if finding.status != "unverified":
        is_true = finding.status == "verified"
        result.add_finding(decide(is_true == verdict, finding.reason, finding.confidence))
    else:
        result.add_finding(
            finding if verdict else replace(finding, confidence=1 - finding.confidence)
        )
    stated = {parse_boolean(word) for word in tokenize(last_text) if word != "no"} - {None}
    if get_stems(last_text) <= context.question_stems:
        stated = set()  # "false" may be a word of the claim
    if stated and verdict not in stated:
        result.add_finding(decide(False, "the last step gives the other verdict"))
    elif (
        not stated
        and verdict
        and NEGATION.search(last_text)
        and not NEGATION.search(context.question)
    ):
        result.apply_penalty(
            "other_conclusion", "the last step denies what the answer affirms", 0.8
        )
    asserted = get_stems(strip_references(" ".join(REPORT.sub("", s.text) for s in trace.steps)))
    is_reported = any(REPORT.search(step.text) for step in trace.steps)
    if is_reported and not any(context.is_quoted(cell, asserted) for cell in state.used_cells):
        result.apply_penalty(
            "claim_not_examined", "repeats the claim, and says nothing of what the cells hold"
        )


def _check_sentence(result: ClaimResult, state: TraceState, text: str) -> None:
    """A sentence is a claim. Each value of the table that it names must be cited or stated."""
    context, cited = state.context, _get_cited_stems(state)
    named: set[str] = set()
    for clause in parse_clauses(context.index, text):
        result.add_finding(check_statement(clause, context.scopes))
        named = named.union(*(get_stems(clause.linked.get_phrase(f.span)) for f in clause.filters))
    stems = (
        named - context.question_stems - context.caption_stems
        or state.answer_stems - context.question_stems
    )
    overlap = fmean(
        [1.0 if stem in cited else 0.6 if stem in state.stated else 0.0 for stem in stems] or [0]
    )
    result.apply_penalty(
        "answer_not_derived",
        "the answer says what the cited cells do not",
        1 - overlap / FULL_OVERLAP,
    )


def _check_derivation(result: ClaimResult, state: TraceState, trace: Trace) -> None:
    context, answer = state.context, state.answer_stems
    sourced, stated = _get_cited_stems(state) | state.derived, state.stated
    if context.statement.find_cues(Operation.COUNT):
        row_count = {str(len({row for row, _ in state.used_cells}))}
        sourced, stated = sourced | row_count, stated | row_count
    if result.finding.confidence > 0.5:
        sourced |= answer & stated
    overlap = fmean([((stem in sourced) + (stem in stated)) / 2 for stem in answer] or [0])
    result.apply_penalty(
        "answer_not_derived",
        "no supported step arrives at the answer",
        1 - overlap**2 / FULL_OVERLAP,
    )
    filters = context.statement.filters
    has_options = any(a.is_rival(b) for a in filters for b in filters) or re.search(
        rf"(?i)\b(or|between{'|and' if answer <= context.caption_stems else ''})\b",
        context.question,
    )
    if answer <= context.question_stems and not select_numbers(answer) and not has_options:
        result.apply_penalty("answer_repeats_question", "the answer only repeats the question")
    last = get_stems(strip_references(trace.steps[-1].text))
    if select_numbers(answer) and not answer & last and last & state.derived:
        result.apply_penalty("other_conclusion", "the last step concludes something else")


def _check_location(
    result: ClaimResult, state: TraceState, answer_cells: set[Cell], trace: Trace
) -> None:
    """The answer must be in a row that the question names, and the last citations must be too."""
    context = state.context
    anchors = [anchor for anchor in context.anchors if anchor.is_exact and not anchor.number]
    rows = {row for row, _ in answer_cells}
    last = next(step for step in reversed(trace.steps) if step.citations)
    last_rows = set(map(get_item_index, last.citations))
    is_elsewhere = all(last_rows.isdisjoint(item) for item in [rows, *(a.rows for a in anchors)])
    if is_elsewhere and result.finding.status != "verified" and "other" not in tokenize(last.text):
        result.apply_penalty("other_conclusion", "the steps go on past the answer", 0.8)
    is_checked = result.finding.status != "unverified" or context.is_relative
    if anchors and not is_checked and all(rows.isdisjoint(a.rows) for a in context.anchors):
        result.apply_penalty(
            "answer_in_other_row", "the answer is not in a row that the question names"
        )


def _get_cited_stems(state: TraceState) -> Stems:
    context = state.context
    texts = (f"{context.get_header(c)} | {context.evidence.get_text(c)}" for c in state.used_cells)
    return Stems().union(*map(get_stems, texts), *map(context.get_cell_stems, state.used_cells))
