"""Parses cells: missing values, numbers, and how many cells of a column may fail to parse."""

import re
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from decimal import Decimal
from typing import Literal, NamedTuple

from components.records import DateOrder
from components.tables.dates import DateValue
from components.text.numbers import parse_quantity

ColumnKind = Literal["number", "date", "duration", "text"]
Value = int | float | DateValue | str | None

# An unparsed cell is neither missing nor of its column's type. One with digits probably holds a
# value that arithmetic would omit, so fewer of those are accepted.
MAX_UNPARSED_FRACTION = 0.15
MAX_DIGIT_UNPARSED_FRACTION = 0.02

DIGIT = re.compile(r"[\d¼-¾⅐-⅞]")
IDENTIFIER = re.compile(r"0\d{2,}|\d{16,}|\+\d{9,}")  # a postal code, account or phone number
EMPTY = re.compile(r"(?i)[-−–—―.…?\s]*|#?n ?/ ?a|null|nan|\\n")
# These are missing in a typed column, but content in a text column: NA is also Namibia.
MISSING = re.compile(
    rf"{EMPTY.pattern}|\W*|n\.?[ad]\.?|none|nil|unknown|missing|pending|tb[acd]|no data"
    r"|not (available|applicable|known|reported)|#(div/0!|value!|ref!|num!|null!|name\?)"
    r"|[$€£¥] ?[-–—]"
)
FOOTNOTE_MARKS = re.compile(r"(?<=\S)(?: ?(?:\[[^\[\]]{1,20}\]|[*†‡§#^♦])){1,5}$")
FULL_WIDTH_FORMS = {code + 0xFEE0: code for code in range(ord("!"), ord("~"))} | {0xFFE5: 0xA5}
COMMON_NUMBER = re.compile(
    r"(?P<sign>-?)(?P<currency>[$€£]?)(?P<digits>(?:\d{1,15}|[1-9]\d{0,2}(?:,\d{3}){1,4})(?:\.\d+)?)"
)
COUNTED_NOUN = re.compile(r"(.*\d) ([a-z]{2,}?)s?")


class Amount(NamedTuple):
    value: int | float
    unit: str


@dataclass(frozen=True)
class ColumnType:
    kind: ColumnKind
    values: Mapping[str, Value]  # by cell text; a missing or unparsed text is absent
    unit: str = ""
    ambiguity: str | None = None  # the cause and the fix, without the column's name
    decimal_separator: str = "."
    date_order: DateOrder | None = None  # if it matters


def clean_cell(cell: str) -> str:
    """Return `cell` with normalized whitespace and character width, and no footnote marks."""
    if not cell.isascii():
        cell = cell.translate(FULL_WIDTH_FORMS)
    cell = " ".join(cell.split())
    return cell if cell[-1:].isalnum() else FOOTNOTE_MARKS.sub("", cell)


def is_missing(cell: str) -> bool:
    return MISSING.fullmatch(clean_cell(cell)) is not None


def convert_decimal(value: Decimal) -> int | float:
    return int(value) if value == value.to_integral_value() and abs(value) < 2**63 else float(value)


def parse_cells[T](counts: Counter[str], parse: Callable[[str], T | None]) -> dict[str, T]:
    """Return the parsed value of each text, or nothing as soon as too many cells are unparsed."""
    values, unparsed_count, digit_unparsed_count, total = {}, 0, 0, counts.total()
    for text, count in counts.items():
        if (value := parse(text)) is not None:
            values[text] = value
            continue
        unparsed_count += count
        if DIGIT.search(text):
            digit_unparsed_count += count
        if (
            unparsed_count > MAX_UNPARSED_FRACTION * total
            or digit_unparsed_count > MAX_DIGIT_UNPARSED_FRACTION * total
        ):
            return {}
    return values


def parse_number_cell(text: str, decimal_separator: str) -> Amount | None:
    """Parse a cell in digits. Its unit may be any lower-case noun, as in `12 episodes`."""
    # The commonest notation skips the full grammar, which takes ten times as long.
    if decimal_separator == "." and (match := COMMON_NUMBER.fullmatch(text)):
        value = float(match["sign"] + match["digits"].replace(",", ""))
        return Amount(int(value) if value.is_integer() else value, match["currency"])
    quantity = parse_quantity(text.removesuffix("."), decimal_separator)
    if quantity is None and (match := COUNTED_NOUN.fullmatch(text)):
        count = parse_quantity(match[1], decimal_separator)
        if count and not count.unit:
            return Amount(convert_decimal(count.value), f"{match[2]}s")
    if quantity is None or quantity.is_spelled:
        return None
    return Amount(convert_decimal(quantity.value), quantity.unit)
