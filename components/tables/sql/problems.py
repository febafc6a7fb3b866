"""Lists the ways in which a query fails to account for its question."""

import re
from typing import Literal

from components.records import Example
from components.tables.sql.cues import Operation
from components.tables.sql.database import get_database
from components.tables.sql.features import extract_features
from components.tables.sql.fit import (
    QueryFeatures,
    find_unused_columns,
    find_unused_cues,
    find_unused_values,
)
from components.tables.sql.linking import LinkedQuestion
from components.tables.sql.parsing import ParsedQuery
from components.tables.sql.value_index import split_words
from components.text.words import STOP_WORDS

ProblemKind = Literal[
    "unknown_name",
    "unused_value",
    "unused_operation",
    "unused_column",
    "unrequested_value",
    "unrequested_operation",
    "unrelated_query",
]
DIRECTIONS = {Operation.GREATER, Operation.LESS}
# A capitalised word after a preposition restricts the rows, as in "sales in Atlantis".
RESTRICTING_NAME = re.compile(r"\b(?:in|for|from|by|at|to|with|of) (?:the )?([A-Z]\w+)")
# A question can imply the others without a word for them, as "revenue in May" implies a sum.
EXPLICIT_OPERATIONS = {
    Operation.COUNT: "counts",
    Operation.AVERAGE: "averages",
    Operation.DIFFERENCE: "subtracts",
    Operation.NEGATION: "negates a condition",
    Operation.GREATER: "keeps larger values",
    Operation.LESS: "keeps smaller values",
}


def find_query_problems(example: Example, sql: str) -> dict[str, ProblemKind]:
    """Return the kind of each problem, by its description. No gold field of `example` is read.

    `sql` must parse. An empty result means that the query uses the values, columns and operations
    that the question names, and adds none.
    """
    database = get_database(example.evidence)
    question = LinkedQuestion(database, example.question)
    features, unlinked_literals = extract_features(question, ParsedQuery(sql, database.tables))
    problems: dict[str, ProblemKind] = {}
    for span in find_unused_values(question, features):
        problems[f"the query ignores '{question.get_phrase(span)}'"] = "unused_value"
    for name in _find_unknown_names(example.question, question, features):
        problems[f"no cell or column matches '{name}'"] = "unknown_name"
    for cue in find_unused_cues(question, features):
        phrase = question.get_phrase(cue.span)
        problems[f"nothing in the query answers to '{phrase}'"] = "unused_operation"
    for column in find_unused_columns(question, features):
        problems[f"the query does not read the column {column.identifier}"] = "unused_column"
    for literal in unlinked_literals:
        problems[f"the question does not mention '{literal}'"] = "unrequested_value"
    unrequested = features.operations - question.operations
    if features.operations & {Operation.GROUP, Operation.RATIO}:
        unrequested -= {Operation.COUNT}
    if question.operations & features.operations & DIRECTIONS:  # a rank comparison has both
        unrequested -= DIRECTIONS
    for operation, verb in EXPLICIT_OPERATIONS.items():
        if operation in unrequested:
            reason = f"the query {verb}, which the question does not ask for"
            problems[reason] = "unrequested_operation"
    is_named = any(question.column_words[column] for column in features.columns)
    has_cue = any(cue.is_required and cue.operations & features.operations for cue in question.cues)
    if not (is_named or has_cue or features.values):
        problems["the query uses no word of the question"] = "unrelated_query"
    return problems


def _find_unknown_names(text: str, question: LinkedQuestion, features: QueryFeatures) -> list[str]:
    """Return the names in `text` that neither the table nor the query accounts for."""
    known = features.value_words | question.title_words
    known.update(*question.column_words.values())
    known.update(question.cue_words, *(mention.span for mention in question.values))
    known_words = {question.words[index] for index in known} | STOP_WORDS
    return [
        name for name in RESTRICTING_NAME.findall(text) if known_words.isdisjoint(split_words(name))
    ]
