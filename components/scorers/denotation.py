"""WikiTableQuestions' official metric, which compares sets of strings, numbers and dates."""

import math
import re
from dataclasses import dataclass

from components.records import Answer, get_answer_items
from components.scorers.official_tokens import normalize_text

# Suffixes that the benchmark ignores: footnote marks, references and parenthesized remarks.
IGNORED_SUFFIX = re.compile(
    r"(?:[•♦†‡*#+]|(?<=.)\[[^\[\]]*\]|\[\d+\]|(?<=.) \([^()]*\))$", re.DOTALL
)
DATE = re.compile(r"(\d{1,4}|xx|xxxx)-(\d{1,2}|xx)-(\d{1,2}|xx)")
LIST_SEPARATORS = [r"\|", r"\n", r";", r",\s+(?:and\s+)?", r",?\s+and\s+|,\s+", r","]


@dataclass(frozen=True)
class Value:
    text: str
    parsed: float | tuple[int | None, ...] | None  # a number, or a date with unknown parts

    def matches(self, other: "Value") -> bool:
        if isinstance(self.parsed, float) and isinstance(other.parsed, float):
            return self.text == other.text or abs(self.parsed - other.parsed) < 1e-6
        return self.text == other.text or (self.parsed is not None and self.parsed == other.parsed)


def is_same_denotation(prediction: Answer, gold: list[str], canonical: list[str]) -> bool:
    """Compare item sets. A string `prediction` is split only if `gold` has several items."""
    expected = _build_value_set(gold, canonical)
    candidates = [get_answer_items(prediction)]
    if isinstance(prediction, str) and len(gold) > 1:
        candidates += [re.split(separator, prediction) for separator in LIST_SEPARATORS]
    return any(
        len(predicted) == len(expected)
        and all(any(map(value.matches, predicted)) for value in expected)
        for predicted in (_build_value_set(items, items) for items in candidates)
    )


def _build_value_set(texts: list[str], canonical: list[str]) -> list[Value]:
    values = [
        Value(_strip_ignored(t), _parse_value(c or t))
        for t, c in zip(texts, canonical, strict=True)
    ]
    return list({v.text if v.parsed is None else v.parsed: v for v in values}.values())


def _strip_ignored(text: str) -> str:
    text, previous = normalize_text(text), None
    while text != previous:
        previous = text
        text = IGNORED_SUFFIX.sub("", text.strip())
        if text.count('"') == 2 and text[0] == text[-1] == '"':
            text = text[1:-1]
    return " ".join(text.removesuffix(".").split())


def _parse_value(text: str) -> float | tuple[int | None, ...] | None:
    if date := DATE.fullmatch(text.strip().lower()):
        year, month, day = (int(part) if part.isdigit() else None for part in date.groups())
        if month is None and day is None:
            return None if year is None else float(year)
        return (year, month, day) if (month or 1) <= 12 and (day or 1) <= 31 else None
    try:
        number = float(text)
    except ValueError:
        return None
    return number if math.isfinite(number) else None
