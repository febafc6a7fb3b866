"""The functions that the dialect adds to SQLite."""

import re
from collections.abc import Callable
from functools import lru_cache

from components.tables.dates import MONTH_NAMES, MONTHS, parse_date, parse_duration
from components.text.numbers import YEAR, find_quantities
from components.text.tokens import normalize_text

SqlValue = str | int | float | None

CACHE_SIZE = 2**17
ISO_DATE = re.compile(r"(\d{4})-(\d\d)(?:-(\d\d)(?!\d)|$)")
COMPACT_DATE = re.compile(r"([12]\d{3})(0[1-9]|1[0-2])([0-3]\d)")
CLOCK_TIME = re.compile(r"(?i)(\d\d?):(\d\d) ?([ap])\.?m\.?")
YEAR_IN_TEXT = re.compile(rf"\b(?:{YEAR.pattern})(?!\d)")


@lru_cache(CACHE_SIZE)
def fold_text(value: SqlValue) -> SqlValue:
    """Remove the differences of case, accents, dashes, quotes and spacing from a text."""
    return " ".join(normalize_text(value).split()) if isinstance(value, str) else value


def compare_folded(left: str, right: str) -> int:
    left, right = str(fold_text(left)), str(fold_text(right))
    return (left > right) - (left < right)


@lru_cache(CACHE_SIZE)
def extract_number(value: SqlValue, decimal_separator: str = ".") -> int | float | None:
    """`num(x)`: a duration's seconds, the first number in a text, or the number itself."""
    if not isinstance(value, str):
        return value
    if (seconds := parse_duration(value)) is not None:
        return seconds
    if clock := CLOCK_TIME.fullmatch(value):
        hour = int(clock[1]) % 12 + (12 if clock[3] in "pP" else 0)
        return (hour * 60 + int(clock[2])) * 60
    # Digits may follow a letter, as in the rank "T3". They take precedence over number words.
    digits = re.search(r"\d+(?:\.\d+)?", value)
    for quantity in find_quantities(value, decimal_separator):
        if digits is None or quantity.start <= digits.start() < quantity.end:
            return float(quantity.value)
    return float(digits[0]) if digits else None


@lru_cache(CACHE_SIZE)
def _split_date(value: SqlValue) -> tuple[int | None, ...]:
    text = str(value)
    if match := ISO_DATE.match(text) or COMPACT_DATE.fullmatch(text):
        return tuple(int(part or 0) or None for part in match.groups())
    if date := parse_date(text):
        return date.year, date.month, date.day
    year = YEAR_IN_TEXT.search(text)
    return int(year[0]) if year else None, MONTHS.get(text.lower()), None


def extract_year(value: SqlValue) -> int | None:
    return _split_date(value)[0]


def extract_month(value: SqlValue) -> int | None:
    return _split_date(value)[1]


def extract_month_name(value: SqlValue) -> str | None:
    month = extract_month(value)
    return MONTH_NAMES[month - 1].title() if month else None


def extract_quarter(value: SqlValue) -> int | None:
    month = extract_month(value)
    return month and (month + 2) // 3


def extract_day(value: SqlValue) -> int | None:
    return _split_date(value)[2]


DATE_FUNCTIONS = {
    "year": extract_year,
    "quarter": extract_quarter,
    "month": extract_month,
    "day": extract_day,
}
FUNCTIONS: dict[str, Callable[..., SqlValue]] = {
    "num": extract_number,
    "month_name": extract_month_name,
    "fold": fold_text,
    **DATE_FUNCTIONS,
}
