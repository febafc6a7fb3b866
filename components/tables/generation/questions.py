"""Draws questions of each kind in proportion to how often people ask them."""

from dataclasses import replace
from random import Random

from components.records import Example, Table
from components.tables.generation import aggregates, selections
from components.tables.generation.builder import NoOptionError, QuestionBuilder
from components.tables.generation.wording import TableWording
from components.tables.sql.database import get_database
from components.tables.sql.schema import QueryError
from components.utils.hashing import compute_digest

MAX_ATTEMPTS_PER_QUESTION = 8
MAX_ANSWER_ROWS = 12
COMMANDS = ("Tell", "Give", "Show", "List", "Count", "Add", "Break")
QUESTION_WEIGHTS = {
    aggregates.ask_total: 13,
    aggregates.ask_category_total: 8,
    aggregates.ask_count: 16,
    aggregates.ask_average: 8,
    aggregates.ask_share: 6,
    aggregates.ask_extreme_value: 3,
    aggregates.ask_distinct_count: 3,
    aggregates.ask_comparison: 3,
    aggregates.ask_group_totals: 1.5,
    selections.ask_top_group: 17,
    selections.ask_lookup: 10,
    selections.ask_extreme_row: 9,
    selections.ask_list: 6,
    selections.ask_extreme_date: 4,
    selections.ask_top_n: 4,
    selections.ask_column_comparison: 2,
}


def generate_query_examples(
    table: Table, count: int, rng: Random, source: str, wording: TableWording | None = None
) -> list[Example]:
    """Return up to `count` distinct questions on `table`, each with its query, steps and answer."""
    examples: dict[str, Example] = {}
    for _ in range(count * MAX_ATTEMPTS_PER_QUESTION):
        if len(examples) == count:
            break
        (ask,) = rng.choices(list(QUESTION_WEIGHTS), list(QUESTION_WEIGHTS.values()))
        try:
            text, sql = ask(QuestionBuilder(table, wording or TableWording(), rng))
            result = get_database(table).execute(sql)
        except (NoOptionError, QueryError):
            continue
        if result.answer and len(result.values) <= MAX_ANSWER_ROWS:
            examples[sql] = Example(
                id=f"{source}-{compute_digest([table.id, sql])[:12]}",
                question=_punctuate(text, rng),
                evidence=table,
                answer=result.answer,
                source=source,
                gold_citations=sorted(result.citations),
                steps=[replace(step, kind=None) for step in result.steps],
                metadata={"kind": ask.__name__.removeprefix("ask_")},
                query=sql,
            )
    return list(examples.values())


def _punctuate(text: str, rng: Random) -> str:
    if rng.random() < 0.1:
        return text.lower()
    return text[0].upper() + text[1:] + ("." if text.startswith(COMMANDS) else "?")
