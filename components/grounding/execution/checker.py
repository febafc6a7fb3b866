"""Decides a statement from its readings, and rates how fully they account for its words."""

import re
from collections.abc import Iterator, Sequence

from components.grounding.execution.aggregates import read_aggregate, read_count, read_quantifier
from components.grounding.execution.comparisons import read_comparison, read_extreme
from components.grounding.execution.lookups import read_equality, read_lookup, read_negation
from components.grounding.execution.selection import Reading, Selection
from components.grounding.execution.statement import Filter, Statement
from components.grounding.execution.table_index import Rows, TableIndex
from components.scorers.checks.finding import Finding, decide
from components.tables.sql.cues import Operation

CLAUSE_BOUNDARY = re.compile(r"; |,? (?:while|whereas|but|however|although) |\s—\s")
# Operations that no query evaluates, and further ones that no reading of a statement does.
UNCOMPUTED = re.compile(
    r"\b(?:consecutive\w*|in a row|streak|twice|double|half|triple|majority|(?:in|de)crease\w*)\b"
)
UNSUPPORTED = re.compile(
    rf"{UNCOMPUTED.pattern}|\b(?:except|excluding|besides|percent|between|combined|difference|"
    r"margin|apart|change|either|or|other|another|same|since|until|respectively|differs?|through|"
    r"versus|vs|almost|nearly|about|around)\b"
)
NESTING = re.compile(r"\(|: |, (?:with|making|giving|which)\b")
READERS = (read_negation, read_count, read_aggregate, read_extreme, read_comparison, read_equality)
NO_QUERY_CONFIDENCE = 0.6
MAX_PLAIN_FILTERS = 4
# The factors of a reading's confidence.
UNACCOUNTED_FACTOR = 0.4  # for each operation or number that it leaves out
GUESS_FACTOR = 0.6
COMPLEXITY_FACTOR = 0.8  # of a false reading, for each extra filter or nested phrase
UNKNOWN_WORD_FACTOR = 0.9


def parse_clauses(index: TableIndex, sentence: str) -> list[Statement]:
    """Split `sentence` at conjunctions, unless that leaves a value with nothing to relate to."""
    clauses = [Statement(index, clause) for clause in CLAUSE_BOUNDARY.split(sentence)]
    has_fragment = any(
        len(clause.filters) == 1 and not (clause.cues or clause.counts or clause.free_numbers)
        for clause in clauses
    )
    return [Statement(index, sentence)] if len(clauses) > 1 and has_fragment else clauses


def check_statement(statement: Statement, scopes: Sequence[Rows] = ()) -> Finding:
    """A statement holds if one of its best readings does, on the table or on one of `scopes`."""
    readings = _list_readings(statement, statement.filters, scopes)
    rated = [(_rate_reading(statement, reading), reading) for reading in readings]
    if not rated:
        return Finding("unverified", "no query accounts for it", NO_QUERY_CONFIDENCE)
    threshold = GUESS_FACTOR * max(confidence for confidence, _ in rated) - 1e-9
    true = [pair for pair in rated if pair[1].is_true and pair[0] >= threshold]
    confidence, reading = max(true or rated, key=lambda pair: pair[0])
    exact = [item for item in statement.filters if item.is_exact]
    if not reading.is_true and len(exact) < len(statement.filters):
        # The statement may fail only because a word happens to occur in some cell.
        alternatives = _list_readings(statement, exact, scopes)
        if any(other.is_true and other.is_plain for other in alternatives):
            confidence *= GUESS_FACTOR
    return decide(reading.is_true, reading.reason, confidence)


def _list_readings(
    statement: Statement, filters: list[Filter], scopes: Sequence[Rows]
) -> Iterator[Reading]:
    index = statement.index
    columns = [column for item in filters for column in item.columns]
    tables = (
        set(map(index.get_table, [*columns, *statement.named_columns])) or index.database.tables
    )
    if len(tables) != 1:  # joins are not read
        return
    all_rows = index.get_rows(*tables)
    scopes = [rows for rows in scopes if all(rows != item.rows for item in filters)]
    selection = Selection(statement, filters, all_rows, [all_rows, *scopes])
    yield from list(read_quantifier(selection)) or read_lookup(selection)
    for read in READERS:
        yield from read(selection)


def _rate_reading(statement: Statement, reading: Reading) -> float:
    """Return the confidence, from 0 to 1, that `reading` is what `statement` means."""
    cues = [cue for cue in statement.cues if cue.is_required or Operation.EMPTY in cue.operations]
    terms = [*cues, *statement.counts, *statement.free_numbers]
    words = set(UNSUPPORTED.findall(statement.unlinked_text)).difference(reading.words)
    confidence = UNACCOUNTED_FACTOR ** (len(words) + sum(t not in reading.terms for t in terms))
    confidence *= UNKNOWN_WORD_FACTOR ** len(statement.unknown_words)
    if not reading.is_true:  # a long or nested sentence may combine its values in other ways
        extra_count = max(len(statement.filters) - MAX_PLAIN_FILTERS, 0)
        confidence *= COMPLEXITY_FACTOR ** (
            extra_count + len(NESTING.findall(statement.unlinked_text))
        )
    return confidence if reading.is_plain else confidence * GUESS_FACTOR
