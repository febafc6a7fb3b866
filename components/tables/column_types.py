"""Infers one column's type from all of its cells. Each distinct text is parsed once."""

import re
from collections import Counter
from collections.abc import Callable

from components.records import DateOrder, Notation
from components.tables.cells import DIGIT, MAX_UNPARSED_FRACTION, ColumnType, parse_cells
from components.tables.dates import DateValue, parse_date, parse_duration
from components.tables.number_columns import SeparatorEvidence, infer_numbers
from components.text.numbers import YEAR

SEASON = re.compile(r"\d\d(\d\d)-(\d\d)")


def infer_column_type(
    counts: Counter[str], notation: Notation, get_evidence: Callable[[], SeparatorEvidence]
) -> ColumnType | None:
    """Return the type of the column whose cleaned, non-missing texts have `counts`; None for text.

    `get_evidence` returns what the whole table shows about its decimal separator.
    """
    digit_count = sum(count for text, count in counts.items() if DIGIT.search(text))
    if not digit_count or counts.total() - digit_count > MAX_UNPARSED_FRACTION * counts.total():
        return None
    return (
        infer_numbers(counts, notation, get_evidence)
        or _infer_dates(counts, notation)
        or _infer_durations(counts)
    )


def _infer_dates(counts: Counter[str], notation: Notation) -> ColumnType | None:
    seasons = (SEASON.fullmatch(text) for text in counts)
    if all(match and (int(match[1]) + 1) % 100 == int(match[2]) for match in seasons):
        return None

    def parse_column(date_order: DateOrder) -> dict[str, DateValue]:
        return parse_cells(
            counts,
            lambda text: (
                DateValue(int(text)) if YEAR.fullmatch(text) else parse_date(text, date_order)
            ),
        )

    day_first, month_first = parse_column("dmy"), parse_column("mdy")
    if day_first == month_first:
        return ColumnType("date", day_first) if day_first else None
    order = notation.date_order
    text = next(t for t in counts if day_first.get(t) != month_first.get(t))
    if len(day_first) != len(month_first):
        order = "dmy" if len(day_first) > len(month_first) else "mdy"
    elif order is None and "/" not in text and "-" not in text:
        order = "dmy"  # written with points
    if order is None:
        ambiguity = f"{text} may have the day or the month first. Set date_order to dmy or mdy."
        return ColumnType("date", month_first, ambiguity=ambiguity)
    return ColumnType("date", day_first if order == "dmy" else month_first, date_order=order)


def _infer_durations(counts: Counter[str]) -> ColumnType | None:
    def parse_cell(text: str) -> int | float | None:
        # A race time under a minute is written without a colon.
        return float(text) if re.fullmatch(r"[0-5]?\d\.\d+", text) else parse_duration(text)

    values = parse_cells(counts, parse_cell)
    return ColumnType("duration", values, "s") if values else None
