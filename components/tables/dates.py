"""Parses dates and durations as tables write them. Month names are English."""

# ruff: noqa: SIM905

import calendar
import re
from dataclasses import dataclass

from components.records import DateOrder

MONTH_NAMES = """
    january february march april may june july august september october november december
    """.split()
MONTHS = {"sept": 9} | {
    spelling: month for month, name in enumerate(MONTH_NAMES, 1) for spelling in (name, name[:3])
}
MAX_DATE_LENGTH = 60
CENTURY_PIVOT = 69  # as in POSIX, the two-digit year 68 is 2068 and 69 is 1969

_WEEKDAY = r"(?:(?:mon|tues?|wed(?:nes)?|thu(?:rs?)?|fri|sat(?:ur)?|sun)(?:day)?\.? ?,? )?"
_TIME = (
    r"(?:(?:t| ?,? (?:at )?)(?P<hour>\d\d?):(?P<minute>[0-5]\d)(?::(?P<second>[0-5]\d(?:\.\d+)?))?"
    r"(?: ?(?P<meridiem>[ap])\.?m\.?)?(?: ?(?:z|utc|gmt|[-+]\d\d:?\d\d))?)?"
)
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th|\.)?"
_MONTH = r"(?P<month>[a-z]{3,9})\.?"
_YEAR = r"(?P<year>[12]\d{3})"
_SHORT_YEAR = r"(?P<year>[12]\d{3}|\d\d)"
_GAP = r"(?: ?[-–/,] ?| )"
_DATE_PATTERNS = [
    re.compile(_WEEKDAY + pattern + _TIME)
    for pattern in (
        rf"{_YEAR} ?[-–/.年] ?(?P<month>\d\d?) ?[-–/.月] ?(?P<day>\d\d?)日?",
        rf"(?P<first>\d\d?) ?(?P<mark>[-/.]) ?(?P<middle>\d\d?) ?(?P=mark) ?{_SHORT_YEAR}",
        rf"{_DAY}{_GAP}?(?:of )?{_MONTH}(?:{_GAP}?{_SHORT_YEAR})?",
        r"(?P<month>[a-z]{3,4})(?:-| ?['’])(?P<year>\d\d)",  # Excel's mmm-yy
        rf"{_MONTH}{_GAP}{_DAY}(?:{_GAP}{_SHORT_YEAR})?",
        rf"{_MONTH}{_GAP}{_YEAR}",
        rf"{_YEAR}{_GAP}{_MONTH}(?:{_GAP}{_DAY})?",
        rf"{_YEAR}-(?P<month>\d\d)",
        rf"(?P<month>\d\d?)/{_YEAR}",
    )
]
_CLOCK_DURATION = re.compile(r"(?:(\d{1,6}):(?=\d\d:))?(\d{1,6}):([0-5]\d(?:[.,]\d{1,9})?)")
_AMOUNT = r"(\d{1,9}(?:\.\d{1,9})?) ?"
_UNIT_DURATION = re.compile(
    rf"(?:{_AMOUNT}(?:days?|d),? ?)?(?:{_AMOUNT}(?:hours?|hrs?|h),? ?)?"
    rf"(?:{_AMOUNT}(?:minutes?|mins?|m|['′]),? ?)?(?:{_AMOUNT}(?:seconds?|secs?|s|[\"″]))?"
)


@dataclass(frozen=True, slots=True)
class DateValue:
    """A date whose unknown parts are None. `time` is the written HH:MM:SS, without its zone."""

    year: int | None = None
    month: int | None = None
    day: int | None = None
    time: str = ""

    def isoformat(self) -> str:
        """Return text that sorts by date: 1998-05-05, 1998-05, 1998, or --10-12 with no year."""
        parts = ["-" if self.year is None else f"{self.year:04}"]
        parts += [f"{part:02}" for part in (self.month, self.day) if part is not None]
        return f"{'-'.join(parts)} {self.time}".rstrip()


def parse_date(text: str, date_order: DateOrder | None = None) -> DateValue | None:
    """Return the date that is the whole of `text`, or None. A year alone is not a date.

    `date_order` says how to read 03/04/2026. Without it, such a date gives None unless only one
    order is valid, or it is written with points, which put the day first.
    """
    if len(text) > MAX_DATE_LENGTH:
        return None
    text = " ".join(text.lower().split())
    match = next(filter(None, (pattern.fullmatch(text) for pattern in _DATE_PATTERNS)), None)
    if match is None:
        return None
    parts = match.groupdict()
    if "first" not in parts:
        return _build_date(parts, parts["month"], parts.get("day"))
    if parts["mark"] == "." and len(parts["year"]) == 2 and len(parts["middle"]) == 1:
        return None  # a version, such as 1.2.10
    readings = {
        "dmy": _build_date(parts, parts["middle"], parts["first"]),
        "mdy": _build_date(parts, parts["first"], parts["middle"]),
    }
    if date_order is not None:
        return readings[date_order]
    if parts["mark"] == ".":
        return readings["dmy"] or readings["mdy"]
    valid = set(readings.values()) - {None}
    return valid.pop() if len(valid) == 1 else None


def _build_date(parts: dict[str, str], month_text: str, day_text: str | None) -> DateValue | None:
    month = int(month_text) if month_text.isdecimal() else MONTHS.get(month_text, 0)
    day = int(day_text) if day_text else None
    year = int(parts["year"]) if parts["year"] else None
    if year is not None and year < 100:
        year += 1900 if year >= CENTURY_PIVOT else 2000
    if not 1 <= month <= 12:
        return None
    if day is not None and not 1 <= day <= calendar.monthrange(year or 2000, month)[1]:
        return None
    if not parts["hour"]:
        return DateValue(year, month, day)
    hour = int(parts["hour"])
    if parts["meridiem"]:
        hour = hour % 12 + (12 if parts["meridiem"] == "p" else 0)
    return DateValue(year, month, day, f"{hour:02}:{parts['minute']}:{parts['second'] or '00'}")


def parse_duration(text: str) -> int | float | None:
    """Return the seconds of `text`, such as 1:02:03, 1:23.45 or 2h 5m, or None.

    Two fields are minutes and seconds. `5 m` and `5' 11"` are lengths, so they give None.
    """
    text = " ".join(text.lower().split())
    sign = -1 if text.startswith(("-", "−")) else 1
    text = text.lstrip("+-− ")
    if match := _CLOCK_DURATION.fullmatch(text):
        amounts = ["0", *match.groups("0")]
    elif (match := _UNIT_DURATION.fullmatch(text)) and re.search("[dhs]|min", text):
        if re.fullmatch(r"(\d\d)?\d0s|\dd", text):  # a decade, or 3D
            return None
        amounts = list(match.groups("0"))
    else:
        return None
    days, hours, minutes, seconds = (float(amount.replace(",", ".")) for amount in amounts)
    total = round(sign * (((days * 24 + hours) * 60 + minutes) * 60 + seconds), 9)
    return int(total) if total.is_integer() else total
