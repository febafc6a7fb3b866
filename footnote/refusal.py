"""Decides when `ask` says that it cannot answer, rather than guess."""

from collections.abc import Collection

from components.records import Example
from components.tables.sql.cues import Operation
from components.tables.sql.database import get_database
from components.tables.sql.linking import LinkedQuestion
from components.tables.sql.problems import find_query_problems

MIN_CONFIDENCE = 0.5
# A query with one of these problems answers another question than the one asked.
FATAL_PROBLEMS = (
    "unknown_name",
    "unused_column",
    "unused_operation",
    "unrequested_value",
    "unrelated_query",
)
AGGREGATIONS = {
    *(Operation.COUNT, Operation.SUM, Operation.AVERAGE, Operation.RATIO, Operation.DISTINCT),
    *(Operation.HIGHEST, Operation.LOWEST, Operation.FIRST, Operation.LAST),
}
# These reach rows beyond those that the question names.
RELATIONS = {
    *(Operation.NEGATION, Operation.SAME, Operation.NEXT, Operation.PREVIOUS, Operation.RATIO),
    *(Operation.GREATER, Operation.LESS, Operation.AT_LEAST, Operation.AT_MOST, Operation.BETWEEN),
}


def check_query(example: Example, sql: str, confidence: float) -> str | None:
    """Return why the result of `sql` must not be given as the answer, or None."""
    for reason, kind in find_query_problems(example, sql).items():
        if kind in FATAL_PROBLEMS:
            return reason
    if confidence < MIN_CONFIDENCE:
        return f"the sampled queries disagree (confidence {confidence:.0%})"
    return None


def check_truncation(example: Example, visible_indices: Collection[int]) -> str | None:
    """Return why the question cannot be answered from the rows at `visible_indices`, or None."""
    tables = example.evidence.tables_with_offsets
    row_count = sum(len(table.rows) for _, table in tables)
    if len(visible_indices) >= row_count:
        return None
    question = LinkedQuestion(get_database(example.evidence), example.question)
    if not question.operations & AGGREGATIONS or _names_only_visible_rows(
        question, visible_indices
    ):
        return None
    return (
        f"the question needs a count, sum or extreme, and only {len(visible_indices):,} of "
        f"{row_count:,} rows fit the prompt. Use a model trained with template=sql, or raise "
        "template.max_prompt_tokens"
    )


def _names_only_visible_rows(question: LinkedQuestion, visible_indices: Collection[int]) -> bool:
    """Whether the question is restricted to cells whose rows are all in the prompt."""
    mentions = [m for m in question.values if m.strength == 1 and m.column.kind == "text"]
    if not mentions or question.operations & RELATIONS or len(question.database.tables) > 1:
        return False
    condition = " or ".join(mention.condition for mention in mentions)
    rows = question.database.execute(f"select rowid from t where {condition}").values
    return {rowid for (rowid,) in rows} <= set(visible_indices)
