"""The one number grammar: signs, separators, currencies, magnitudes and units, in digits or words.

`parse_quantity` reads a text that is exactly one number, such as a cell or an answer.
`find_quantities` reads running text, where hyphens and parentheses are usually punctuation.
"""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cache

from components.text import number_words as words

MAX_QUANTITY_LENGTH = 200
YEAR = re.compile(r"1[5-9]\d\d|20\d\d")


@dataclass(frozen=True, slots=True)
class Quantity:
    """A number as written at `text[start:end]`."""

    value: Decimal  # with sign and magnitude applied; 12% has the value 12
    unit: str = ""  # a currency, "%" or a unit of measurement
    precision: Decimal = Decimal(1)  # the value of the last written digit: 100000 for 1.2M
    is_spelled: bool = False
    is_ordinal: bool = False
    start: int = 0
    end: int = 0


def _build_alternation(options: Iterable[str]) -> str:
    return "(?:" + "|".join(map(re.escape, sorted(options, key=len, reverse=True))) + ")"


# Not \w, because scripts without spaces put letters directly beside a number.
_LETTER = "A-Za-zÀ-ÖØ-öø-ɏ"
_WORD_END = rf"(?![{_LETTER}\d])"
_MINUS = "-−–‐‑‒－"
_FRACTIONS = "½⅓⅔¼¾⅛⅜⅝⅞"
_CURRENCY = (
    rf"(?:(?:US|us|AU|CA|NZ|HK|[ACRS])\$|[{words.CURRENCY_SYMBOLS}]"
    rf"|{_build_alternation(words.CURRENCY_CODES)}(?![{_LETTER}]))"
)
_UNIT = (
    rf"(?:(?ai:{_build_alternation(words.UNIT_WORDS)}s?)|{_build_alternation(words.UNIT_SYMBOLS)}"
    rf"|{_CURRENCY}){_WORD_END}"
)
_SCALE = _build_alternation(words.MAGNITUDE_WORDS)
_DIGIT_WORD = _build_alternation([*words.CARDINALS][1:10] + [*words.ORDINALS][:9])
_SMALL_WORDS = words.CARDINALS | words.ORDINALS | words.TENS | words.ORDINAL_TENS
_BELOW_100 = (
    rf"(?:{_build_alternation(words.TENS)}[- ]{_DIGIT_WORD}|{_build_alternation(_SMALL_WORDS)})\b"
)
_BELOW_1000 = rf"(?:(?:{_BELOW_100}|a) hundred\b(?: (?:and )?{_BELOW_100})?|{_BELOW_100})"
_SPELLED = (
    rf"(?ai:(?:{_BELOW_1000}|a(?= {_SCALE}\b))"
    rf"(?: {_SCALE}\b(?: {_BELOW_1000} {_SCALE}\b)*"
    rf"(?: (?:and )?{_BELOW_1000}(?! {_SCALE}))?)?)"
)
# In running text, "(500)" is negative only where a value is expected. After a name it is a remark.
_VALUE_EXPECTED = re.compile(
    r"(?i)(?:^|[=:+]|\b(?:is|was|are|were|be|of|to|at|by|than|from|and|equals|shows|ha[sd]))\s*$"
)


@cache
def _compile_grammar(decimal_separator: str, is_running_text: bool) -> re.Pattern[str]:
    point = re.escape(decimal_separator)
    group = "," if decimal_separator == "." else r"\."
    # An ordinary space separates two numbers of a sentence, but groups the digits of a cell.
    spaces, gap = ("\u00a0\u202f\u2009", "") if is_running_text else (r"\s", r"\s?")
    integer = (
        rf"[1-9]\d{{0,2}}(?:(?:{group}\d{{3}})+|(?:['’{spaces}]\d{{3}})+)(?!\d)"
        rf"|[1-9]\d?(?:{group}\d\d)+{group}\d{{3}}(?!\d)|\d+"  # Indian grouping, then none
    )
    digits = rf"(?:{integer})(?:{point}\d+)?|\.\d+" if point != "," else rf"(?:{integer})(?:,\d+)?"
    sign = rf"[{_MINUS}△▼+]{gap}|(?ai:negative )" + ("" if is_running_text else "|(?ai:minus )")
    magnitude = (
        rf"\s?(?ai:{_SCALE}s?|{_build_alternation(words.MAGNITUDE_ABBREVIATIONS)})"
        rf"|{_build_alternation(words.MAGNITUDE_CHARACTERS)}"
        # Without a currency, m is metres and "300 K" is kelvin.
        rf"|(?(currency)\s?(?ai:mm|[kmbt])|(?:[kKB]|\s?M))"
    )
    return re.compile(
        rf"(?<![{_LETTER}\d_])(?<!\d\.)(?P<sign>{sign})?"
        rf"(?P<open>\({gap})?(?:(?P<currency>{_CURRENCY})(?:(?<=[rs])\.)?\s*)?"
        rf"(?(open)|(?P<inner_open>\({gap})?)(?(sign)|(?P<inner_sign>[{_MINUS}+]{gap})?)"
        rf"(?:(?P<digits>{digits})(?P<exponent>[eE](?:-\d{{1,3}}|\+?\d\d?){_WORD_END})?"
        rf"(?:(?P<ordinal>(?ai:st|nd|rd|th)){_WORD_END}|\s?(?P<fraction>[{_FRACTIONS}])"
        rf"|(?P<magnitude>{magnitude}){_WORD_END})?"
        rf"|(?P<lone_fraction>[{_FRACTIONS}])|(?P<spelled>{_SPELLED}))"
        rf"(?(ordinal)|(?:\s?(?P<unit>{_UNIT}))?)"
        rf"(?(open){gap}\)|(?(inner_open){gap}\)|(?P<trailing_sign>-(?=$|[.,;)]))?))"
        rf"(?P<outer_unit>(?<=\))\s?[%{words.CURRENCY_SYMBOLS}](?!\d))?"
    )


def parse_quantity(text: str, decimal_separator: str = ".") -> Quantity | None:
    """Return the number that is the whole of `text`, or None.

    `decimal_separator` is "." or ","; the other character then groups thousands.
    """
    stripped = text.strip()
    if len(stripped) > MAX_QUANTITY_LENGTH:
        return None
    start = len(text) - len(text.lstrip())
    match = _compile_grammar(decimal_separator, False).fullmatch(text, start, start + len(stripped))
    return _build_quantity(match, decimal_separator) if match else None


def find_quantities(text: str, decimal_separator: str = ".") -> list[Quantity]:
    """Return the numbers of running `text` in order. Digits inside a name (Q2) are skipped."""
    grammar = _compile_grammar(decimal_separator, True)
    quantities, position = [], 0
    while match := grammar.search(text, position):
        if _starts_with_punctuation(match) or len(match[0]) > MAX_QUANTITY_LENGTH:
            position = match.start() + 1
            continue
        quantity = _build_quantity(match, decimal_separator)
        if YEAR.fullmatch(match[0].removesuffix("-")):  # "1998-" is an open range
            quantity = replace(quantity, value=abs(quantity.value), end=match.end("digits"))
        elif quantity.unit == "s" and re.fullmatch(r"(\d\d)?\d0s", match[0]):  # a decade
            quantity = replace(quantity, unit="")
        quantities.append(quantity)
        position = match.end()
    return quantities


def _starts_with_punctuation(match: re.Match[str]) -> bool:
    """Return whether the sign or parenthesis that opens `match` belongs to the sentence."""
    before = match.string[max(match.start() - 20, 0) : match.start()]
    if match[0][0] in _MINUS:
        return bool(match["spelled"]) or bool(re.search(rf"[\w%)\]{_MINUS}]$", before))
    if match[0][0] != "(":
        return False
    is_list_marker = len(match[0]) == 3 and match.string[match.end() :][:2].strip().isalpha()
    return bool(
        is_list_marker
        or match["spelled"]
        or YEAR.fullmatch(match[0][1:-1])
        or not _VALUE_EXPECTED.search(before)
    )


def _build_quantity(match: re.Match[str], decimal_separator: str) -> Quantity:
    is_ordinal = bool(match["ordinal"])
    if match["spelled"]:
        value, precision, is_ordinal = _evaluate_words(match["spelled"])
    else:
        value, precision = _evaluate_digits(match, decimal_separator)
    sign = (match["sign"] or match["inner_sign"] or match["trailing_sign"] or "").strip()
    is_parenthesized = (match["open"] or match["inner_open"]) and not is_ordinal
    if value and (sign != "+" if sign else is_parenthesized):
        value = value.copy_negate()
    unit = _normalize_unit(match["currency"] or match["unit"] or match["outer_unit"] or "")
    return Quantity(value, unit, precision, bool(match["spelled"]), is_ordinal, *match.span())


def _evaluate_digits(match: re.Match[str], decimal_separator: str) -> tuple[Decimal, Decimal]:
    """Return the unsigned value and the precision of a number in digits."""
    integer, _, decimals = (match["digits"] or "0").partition(decimal_separator)
    exponent = int(match["exponent"][1:]) if match["exponent"] else 0
    if magnitude := (match["magnitude"] or "").strip().lower().removesuffix("s"):
        powers = words.MAGNITUDE_WORDS | words.MAGNITUDE_ABBREVIATIONS | words.MAGNITUDE_LETTERS
        exponent += (powers | words.MAGNITUDE_CHARACTERS)[magnitude]
    exponent -= len(decimals)
    value = Decimal(f"{''.join(filter(str.isdecimal, integer))}{decimals}e{exponent}")
    precision = Decimal(f"1e{exponent}")
    if exponent > 0:
        value, precision = Decimal(int(value)), Decimal(int(precision))
    if fraction := match["fraction"] or match["lone_fraction"]:
        return value + Decimal(str(unicodedata.numeric(fraction))), Decimal("0.01")
    return value, precision


def _evaluate_words(text: str) -> tuple[Decimal, Decimal, bool]:
    """Return the value and precision of a spelled number, and whether it is an ordinal."""
    total, current, precision = 0, 0, 1
    tokens = re.split("[- ]", text.lower())
    for token in tokens:
        if token in _SMALL_WORDS:
            current, precision = current + _SMALL_WORDS[token], 1
        elif token == "hundred":
            current, precision = (current or 1) * 100, 100
        elif token in words.MAGNITUDE_WORDS:
            precision = 10 ** words.MAGNITUDE_WORDS[token]
            total, current = total + (current or 1) * precision, 0
    is_ordinal = tokens[-1] in words.ORDINALS or tokens[-1] in words.ORDINAL_TENS
    return Decimal(total + current), Decimal(precision), is_ordinal


def _normalize_unit(unit: str) -> str:
    unit = unit.strip()
    return words.UNIT_WORDS.get(unit.lower().removesuffix("s"), words.UNIT_ALIASES.get(unit, unit))
