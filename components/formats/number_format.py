"""Formats a workbook's number as its cell displays it: 007, (1,200.50), 12% or 5M."""

import re
from decimal import ROUND_HALF_UP, Decimal

from components.records import NumberCell
from components.tables.cells import convert_decimal
from components.text.numbers import parse_quantity

MAX_DECIMALS = 10
COLOR_OR_PADDING = re.compile(r'("[^"]*"|\\.)|\[(?!\$)[^\]]*\]|[_*].')
CONDITION = re.compile(r"\[[<>=]")
_LITERAL = r"""(?:"[^"]*"|\\.|\[\$[^\]]*\]|[$() +\-KMB]|[^\x00-\x7f])*"""
PLAIN_FORMAT = re.compile(
    rf"(?P<prefix>{_LITERAL})(?P<integer>[#?0](?:[#?0,]*[#?0])?)"
    rf"(?:\.(?P<fixed>0*)(?P<optional>[#?]*))?(?P<scaling>,*)"
    rf"(?P<percent> ?%)?(?P<suffix>{_LITERAL})"
)


def format_number(value: float, format_code: str) -> str | None:
    """Return `value` as `format_code` displays it, or None for a format that is not plain.

    General, fractions, phone numbers and conditional formats are not plain. The result is a
    `NumberCell` if its text does not give `value` back. A sign that only a color shows is written.
    """
    sections = COLOR_OR_PADDING.sub(r"\1", format_code).split(";")
    has_negative_section = value < 0 and len(sections) > 1
    match = PLAIN_FORMAT.fullmatch(sections[1 if has_negative_section else 0])
    if not abs(value) < 1e15:
        return None
    if match is None or CONDITION.search(format_code):
        # A percentage stays on the scale of the other percentages.
        is_percentage = "%" in re.sub(r'"[^"]*"|\\.', "", ";".join(sections))
        return format_number(value, "0.##%") if is_percentage else None
    parts = match.groupdict("")
    number = Decimal(f"{value:.15g}") * (100 if parts["percent"] else 1)
    prefix, suffix = _format_literal(parts["prefix"]), _format_literal(parts["suffix"])
    digits = _format_digits(abs(number).scaleb(-3 * len(parts["scaling"])), parts)
    shows_sign = has_negative_section and (
        re.search("[-−–△▼]", prefix + suffix) or ("(" in prefix and ")" in suffix)
    )
    sign = "-" if value < 0 and not shows_sign and digits.strip("0.") else ""
    text = f"{sign}{prefix}{digits}{parts['percent']}{suffix}".strip()
    quantity = parse_quantity(text)
    is_code = parts["integer"].startswith("00")  # such as INV-0042
    if is_code or (quantity and quantity.value == number):
        return text
    return NumberCell.create(text, convert_decimal(number))


def _format_digits(number: Decimal, parts: dict[str, str]) -> str:
    decimal_count = min(len(parts["fixed"] + parts["optional"]), MAX_DECIMALS)
    rounded = number.quantize(Decimal(1).scaleb(-decimal_count), ROUND_HALF_UP)
    integer, _, fraction = format(rounded, ",f" if "," in parts["integer"] else "f").partition(".")
    fraction = fraction.rstrip("0").ljust(len(parts["fixed"]), "0")
    return f"{integer.zfill(parts['integer'].count('0'))}.{fraction}".removesuffix(".")


def _format_literal(literal: str) -> str:
    return re.sub(
        r'\[\$([^\]-]*)[^\]]*\]|\\(.)|"', lambda match: match[1] or match[2] or "", literal
    )
