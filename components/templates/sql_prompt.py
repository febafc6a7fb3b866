"""Describes a database in a prompt. The length depends on its columns, and not on its rows."""

from collections import Counter, defaultdict
from math import isclose
from operator import itemgetter

from components.records import Evidence
from components.tables.sql.cues import Operation
from components.tables.sql.database import get_database
from components.tables.sql.filters import Condition, FilterEnumerator
from components.tables.sql.fit import measure_fit
from components.tables.sql.linking import LinkedQuestion
from components.tables.sql.schema import SqlColumn

MAX_SAMPLE_LENGTH = 24
MAX_TITLE_LENGTH = 100
MAX_CATEGORY_SAMPLES = 3
MAX_MATCHES = 5
MAX_THRESHOLDS_PER_NUMBER = 2


def format_schema(evidence: Evidence) -> str:
    """Return each table's name, and a line for each column with its type and sample values."""
    lines = []
    for table in get_database(evidence).tables:
        title = _truncate(table.title, MAX_TITLE_LENGTH) if table.title != table.name else ""
        lines.append(f"Table {table.identifier}" + (f": {title}" if title else ""))
        lines += [_format_column(column, table.rows) for column in table.columns]
    return "\n".join(lines)


def format_matches(question: LinkedQuestion) -> str:
    """Return the conditions that the question's words could mean, as SQL that can be copied."""
    thresholds = _select_thresholds(question)
    # After "more than" or "at least", a number is a bound and cannot be an equality.
    bounds = {
        index
        for condition in thresholds
        for index in condition.features.value_words
        if question.operations.isdisjoint([Operation.NEXT, Operation.PREVIOUS])
    }
    mentions = [mention for mention in question.values if bounds.isdisjoint(mention.span)]
    positioned = [(mention.span.start, mention.condition) for mention in mentions[:MAX_MATCHES]]
    positioned += [(min(c.features.value_words), c.sql) for c in thresholds]
    matches = [sql for _, sql in sorted(positioned, key=itemgetter(0))]
    matches += [
        f"{question.get_phrase(number.span)} is {number.literal}"
        for number in question.numbers
        if number.quantity.precision > 1  # such as 5k, which the model cannot copy
    ]
    return "; ".join(dict.fromkeys(matches))


def _select_thresholds(question: LinkedQuestion) -> list[Condition]:
    """Return the best fitting comparisons with each number or date of the question."""
    by_words: defaultdict[frozenset[int], list[Condition]] = defaultdict(list)
    for table in question.database.tables:
        for condition in FilterEnumerator(question, table).list_thresholds():
            by_words[frozenset(condition.features.value_words)].append(condition)
    selected = []
    for conditions in by_words.values():
        fits = [measure_fit(question, condition.features) for condition in conditions]
        best = [c for c, fit in zip(conditions, fits, strict=True) if isclose(fit, max(fits))]
        selected += best[-MAX_THRESHOLDS_PER_NUMBER:]
    return selected[:MAX_MATCHES]


def _format_column(column: SqlColumn, rows: list[int]) -> str:
    counts = Counter(column.typed.cells[row] for row in rows if column.values[row] is not None)
    is_category = column.kind == "text" and 2 * len(counts) <= counts.total()
    samples = counts.most_common(MAX_CATEGORY_SAMPLES if is_category else 1)
    texts = "; ".join(_truncate(text, MAX_SAMPLE_LENGTH) for text, _ in samples)
    return f"{column.identifier} {column.kind}: {texts}".rstrip()


def _truncate(text: str, max_length: int) -> str:
    text = " ".join(text.split())
    return (
        text
        if len(text) <= max_length
        else text[:max_length].rpartition(" ")[0] or text[:max_length]
    )
