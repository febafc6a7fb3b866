"""Compares an answer with the results of the queries that fit the question and the citations."""

import re
from collections.abc import Iterator

from components.grounding.execution.checker import (
    NO_QUERY_CONFIDENCE,
    UNACCOUNTED_FACTOR,
    UNCOMPUTED,
)
from components.grounding.execution.orders import list_comparatives
from components.grounding.execution.statement import Statement
from components.grounding.stems import get_stems
from components.records import Answer, format_answer
from components.scorers.checks.arithmetic import matches_value
from components.scorers.checks.finding import Finding, decide
from components.tables.sql.candidates import Candidate, enumerate_candidates
from components.tables.sql.cues import Operation
from components.tables.sql.database import QueryResult
from components.tables.sql.fit import find_unused_cues, find_unused_values
from components.tables.sql.schema import QueryError, SqlColumn
from components.text.answer_match import is_token_match
from components.text.numbers import find_quantities
from components.text.tokens import tokenize

MAX_EXECUTED_CANDIDATES = 10
MAX_RESULT_ROWS = 100
VERIFYING_MARGIN = 0.5  # a query whose fit is this close to the best one's verifies its result
PLAUSIBLE_MARGIN = 1.0  # one this close keeps its result from being contradicted
PLAUSIBLE_CONFIDENCE = 0.3
UNCITED_COLUMN_COST = 1.0
UNKNOWN_WORD_FACTOR = 0.93
DOUBT_FACTOR = 0.8  # for each sign that the query misreads the question
LIST_QUESTION = re.compile(r"\b(?:list|each|all|every|which \w+s|what \w+s|are|were)\b")
FRAGILE_SQL = re.compile(r" like |limit (?!1\b)|offset")


def check_question(
    question: Statement,
    answer: Answer,
    answer_columns: set[SqlColumn],
    cited_columns: set[SqlColumn],
) -> Finding:
    """Decide `answer` by the best fitting query of the same result type.

    The citations show how the trace read the question. A query that reads other columns than
    `cited_columns` may be another reading, so it is less able to contradict the answer.
    """
    best: tuple[float, Candidate, QueryResult] | None = None
    for fit, candidate, result in _execute_candidates(
        question, answer, answer_columns, cited_columns
    ):
        best = best or (fit, candidate, result)
        if best[0] - fit > PLAUSIBLE_MARGIN:
            break
        if _is_same_answer(answer, candidate, result):
            is_best = best[0] - fit <= VERIFYING_MARGIN
            confidence = _rate_candidate(question, candidate) if is_best else PLAUSIBLE_CONFIDENCE
            return decide(True, f"`{candidate.sql}` gives it", confidence)
    if best is None:
        return Finding("unverified", "no query accounts for the question", NO_QUERY_CONFIDENCE)
    _, candidate, result = best
    expected = format_answer(result.answer)
    is_list = LIST_QUESTION.search(question.linked.text) and candidate.features.condition_count
    if (
        len(result.values) > 1
        and not is_list
        and get_stems(format_answer(answer)) & get_stems(expected)
    ):
        return Finding(
            "unverified", f"it is one of the rows of `{candidate.sql}`", NO_QUERY_CONFIDENCE
        )
    doubt_count = _count_doubts(
        question, candidate, result, cited_columns - answer_columns, cited_columns
    )
    confidence = _rate_candidate(question, candidate) * DOUBT_FACTOR**doubt_count
    return decide(False, f"`{candidate.sql}` gives {expected[:80]}", confidence)


def _execute_candidates(
    question: Statement,
    answer: Answer,
    answer_columns: set[SqlColumn],
    cited_columns: set[SqlColumn],
) -> Iterator[tuple[float, Candidate, QueryResult]]:
    """Yield the fit and the result of the best candidates whose result has the type of `answer`."""
    index, text = question.index, format_answer(answer)
    is_number = len(find_quantities(text)) == 1 and len(get_stems(text)) <= 3
    is_number = is_number and (not answer_columns or not text[0].isalpha())
    cues = question.find_cues(Operation.COUNT, Operation.AVERAGE) if is_number else []
    selectable = answer_columns or set(
        filter(index.get_numbers, cited_columns) if is_number else ()
    )
    if any(cue.is_required for cue in cues):  # a year is no count
        selectable = {column for column in selectable if not index.holds_dates(column)}
    columns = [column for column in question.linked.columns if column in selectable]
    ranked, opposite = [], _list_opposite_operations(question)
    for candidate in enumerate_candidates(question.linked, columns, include_numbers=is_number):
        is_ranked = any(
            c.is_rank for c in candidate.features.columns | candidate.features.filter_columns
        )
        if not is_ranked and candidate.features.operations & opposite:
            continue
        uncited = candidate.features.columns - cited_columns if candidate.selected else ()
        ranked.append((candidate.fit - UNCITED_COLUMN_COST * len(uncited), candidate))
    ranked.sort(key=lambda pair: -round(pair[0], 6))
    for fit, candidate in ranked[:MAX_EXECUTED_CANDIDATES]:
        try:
            result = index.database.execute(candidate.sql, max_rows=MAX_RESULT_ROWS)
        except QueryError:
            continue
        if any(row[0] is not None for row in result.values) and not (cues and result.values[1:]):
            yield fit, candidate, result


def _list_opposite_operations(question: Statement) -> set[Operation]:
    """Return the operations that go against the question's comparative, if it has exactly one."""
    comparatives = list_comparatives(question, question.linked.cues)
    if len(comparatives) != 1:
        return set()
    dimension, sign, is_superlative = comparatives[0][1]
    if dimension == "amount":
        return (
            {Operation.LOWEST, Operation.LESS}
            if sign > 0
            else {Operation.HIGHEST, Operation.GREATER}
        )
    if dimension == "position" and not is_superlative:
        return (
            {Operation.NEXT, Operation.LESS}
            if sign > 0
            else {Operation.PREVIOUS, Operation.GREATER}
        )
    if dimension != "time" or question.index.is_latest_first:
        return set()
    late, early = {Operation.LAST, Operation.HIGHEST}, {Operation.FIRST, Operation.LOWEST}
    opposite = (
        {Operation.PREVIOUS, Operation.LESS, *early}
        if sign > 0
        else {Operation.NEXT, Operation.GREATER, *late}
    )
    # "After A" is the next row and not the last one, except in a choice.
    return (
        opposite
        if is_superlative or "or" in question.words
        else opposite | (late if sign > 0 else early)
    )


def _rate_candidate(question: Statement, candidate: Candidate) -> float:
    """Return how fully `candidate` accounts for the words of `question`, from 0 to 1."""
    features = candidate.features
    negations = [] if "= 0" in candidate.sql else question.find_cues(Operation.EMPTY)
    numbers = [n for n in question.free_numbers if n.literal not in question.index.title_words]
    unused = [
        *find_unused_cues(question.linked, features),
        *find_unused_values(question.linked, features),
        *UNCOMPUTED.findall(question.unlinked_text),
        *(cue for cue in negations if cue.operations.isdisjoint(features.operations)),
        *(number for number in numbers if features.value_words.isdisjoint(number.span)),
    ]
    return UNACCOUNTED_FACTOR ** len(unused) * UNKNOWN_WORD_FACTOR ** len(question.unknown_words)


def _count_doubts(
    question: Statement,
    candidate: Candidate,
    result: QueryResult,
    evidence_columns: set[SqlColumn],
    cited_columns: set[SqlColumn],
) -> int:
    """Count the signs that `candidate` reads the question differently from the trace."""
    features = candidate.features
    read_columns = features.columns | features.filter_columns
    unread = evidence_columns - read_columns
    count = len(unread)
    if read_columns and any(column.kind != "number" for column in unread):
        count -= 1  # one column is usually cited to name the rows
    if not features.condition_count and candidate.selected is None:
        count += len(question.unknown_words)  # each may be a condition
    signs = [
        FRAGILE_SQL.search(candidate.sql),
        result.values == [(0,)],
        features.condition_count > 2,
        features.filter_columns - cited_columns,
        candidate.selected and features.columns - cited_columns,
    ]
    return count + sum(map(bool, signs))


def _is_same_answer(answer: Answer, candidate: Candidate, result: QueryResult) -> bool:
    text = format_answer(answer)
    values = {row[0] for row in result.values} - {None}
    quantities, value = find_quantities(text), next(iter(values))
    if len(values) == len(quantities) == 1 and isinstance(value, int | float):
        may_round = Operation.AVERAGE in candidate.features.operations
        if matches_value(quantities[0], value, may_round):
            return True
    items = list(dict.fromkeys(row[0] for row in result.rows if row[0]))
    if len(items) != 1:
        return is_token_match(answer, items, tokenize)
    # An answer may give part of a cell, or add a unit to it.
    expected, actual = get_stems(items[0]), get_stems(text)
    is_extended = bool(expected) and expected <= actual and not re.search(",| and | or ", text)
    return bool(actual) and (actual <= expected or is_extended)
