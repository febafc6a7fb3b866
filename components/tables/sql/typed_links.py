"""Finds the numbers, durations and dates of a question in the columns of those types."""

import re
from collections.abc import Iterator

from components.tables.dates import MONTH_NAMES, MONTHS, parse_date
from components.tables.sql.mentions import NumberMention, ValueMention
from components.tables.sql.question_words import QuestionWords
from components.tables.sql.schema import SqlColumn, quote_string
from components.text.numbers import YEAR

MAX_DATE_WORDS = 5
MAX_COLUMNS_PER_VALUE = 2
QUARTER = re.compile(r"\bq([1-4])\b|\b(first|second|third|fourth|last) quarter\b")
QUARTER_NAMES = {"first": 1, "second": 2, "third": 3, "fourth": 4, "last": 4}


def link_numbers(question: QuestionWords) -> Iterator[ValueMention]:
    for number in question.numbers:
        value = float(number.quantity.value)
        is_vague = number.quantity.is_spelled
        columns = [
            column
            for column in question.columns
            if column.kind == "number"
            and value in column.distinct_values
            and (question.column_words[column] or not is_vague or _is_rank(column, number))
        ]
        if question.is_row_count(number):
            columns = [column for column in columns if column.is_rank]
        columns.sort(key=lambda column: _measure_distance(question, column, number.span))
        for column in columns[:MAX_COLUMNS_PER_VALUE]:
            is_clear = question.column_words[column] or (len(columns) == 1 and value > 100)
            strength = 0.5 if is_vague else 0.9 if is_clear else 0.6
            yield ValueMention(column, number.span, column.reference, number.literal, strength)
    for match in re.finditer(r"\d+:\d\d[\d:.]*\d|\d+:\d\d", question.text):
        for column in (column for column in question.columns if column.kind == "duration"):
            span = question.get_span(*match.span())
            yield ValueMention(column, span, column.reference, quote_string(match[0]), 1.0)


def _measure_distance(question: QuestionWords, column: SqlColumn, span: range) -> int:
    distances = (abs(index - span.start) for index in question.column_words[column])
    return min(distances, default=len(question.words))


def link_dates(question: QuestionWords) -> Iterator[ValueMention]:
    columns = [column for column in question.columns if column.kind == "date"]
    columns.sort(key=lambda column: -len(question.column_words[column]))
    del columns[MAX_COLUMNS_PER_VALUE:]
    for span, function, literal in _find_dates(question) if columns else ():
        for column in columns:
            has_years = column.number_range is not None
            if function == "year" and not has_years:
                continue
            expression = f"{function}({column.reference})" if function else column.reference
            text = literal if has_years or function else re.sub(r",? \d{4}(?=')", "", literal)
            yield ValueMention(column, span, expression, text, 1.0)


def _find_dates(question: QuestionWords) -> Iterator[tuple[range, str, str]]:
    """Yield the span, the SQL function that extracts its part of a date, and the literal."""
    for start, word in enumerate(question.words):
        for end in range(start + 2, min(start + MAX_DATE_WORDS, len(question.words)) + 1):
            if date := parse_date(question.get_phrase(range(start, end))):
                month = MONTH_NAMES[(date.month or 1) - 1].title()
                parts = filter(None, [date.day, month, date.year])
                yield range(start, end), "", quote_string(" ".join(map(str, parts)))
        is_verb = word == "may" and question.words[start + 1 : start + 2] in (("i",), ("be",))
        if word in MONTHS and not is_verb:
            yield range(start, start + 1), "month", str(MONTHS[word])
        elif YEAR.fullmatch(word):
            yield range(start, start + 1), "year", word
    for match in QUARTER.finditer(question.text):
        yield question.get_span(*match.span()), "quarter", match[1] or str(QUARTER_NAMES[match[2]])


def _is_rank(column: SqlColumn, number: NumberMention) -> bool:
    return number.quantity.is_ordinal and column.is_rank
