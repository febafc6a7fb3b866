"""The one tokenizer for answers, claims and cells. Numbers keep their sign and magnitude."""

import re
import unicodedata
from collections.abc import Iterator
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple

import regex

from components.text import number_words
from components.text.numbers import Quantity, find_quantities, parse_quantity

Tokens = tuple[str, ...]

PUNCTUATION_MAP = str.maketrans(
    dict.fromkeys("‐‑‒–—−", "-") | dict.fromkeys("‘’´`", "'") | dict.fromkeys("“”", '"')
)
# In other scripts, such as Devanagari, Thai and kana, a combining mark spells a different word.
OPTIONAL_MARKS = regex.compile(r"(?<=[\p{Latin}\p{Greek}\p{Arabic}\p{Hebrew}еЕ])\p{Mn}+")
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}ー"
_LETTER = rf"[[\p{{L}}\p{{M}}]--[{_UNSPACED}]]"
WORD = regex.compile(
    rf"""
      \d+(?:\.\d+){{2,}} | \d+ | \p{{No}}    # a version or dotted date; digits in a name, as in Q2
    | [{_UNSPACED}]\p{{M}}*                  # scripts without spaces have a token per character
    | \b\p{{L}}-(?![^\s,])                   # a grade such as B-
    | \b\p{{L}}(?:\.\p{{L}}\b)+              # U.S.
    | {_LETTER}+(?:['’´`]{_LETTER}+)*(?:[+\#]+(?!\w))?
    | [<>≤≥]
    """,
    regex.VERBOSE | regex.V1,
)
_NUMBER_WORDS = [*number_words.CARDINALS, *number_words.ORDINALS, *number_words.TENS]
_NUMBER_WORDS += [*number_words.ORDINAL_TENS, *number_words.MAGNITUDE_WORDS, "hundred"]
MAY_CONTAIN_NUMBER = re.compile(rf"(?i)[\d¼-¾⅐-⅞]|\b(?:{'|'.join(_NUMBER_WORDS)})\b")
# Arabic separators, and the triangles that mark a negative amount in Japanese.
NUMERIC_SYMBOL_MAP = str.maketrans("٫٬△▲", ".,--")
CURRENCY_ALIASES = {
    "$": ("USD", "CAD", "AUD", "NZD", "SGD", "HKD", "MXN"),
    "€": ("EUR",),
    "£": ("GBP",),
    "¥": ("JPY", "CNY", "RMB"),
    "₹": ("INR", "Rs"),
    "Rs": ("INR",),
    "₩": ("KRW",),
    "₽": ("RUB",),
    "₺": ("TRY",),
    "kr": ("SEK", "NOK", "DKK"),
    "zł": ("PLN",),
    "Kč": ("CZK",),
}
ORDINAL_SUFFIXES = {"1": "st", "2": "nd", "3": "rd"}
ARTICLES = {"a", "an", "the"}


class Token(NamedTuple):
    """The normalized form of `source[start:end]`, and its value if it is a number."""

    text: str
    start: int
    end: int
    quantity: Quantity | None = None


def normalize_text(text: str) -> str:
    """Return `text` in lower case, without accents, and with ASCII dashes and quotes."""
    if text.isascii():
        return text.replace("`", "'").lower()
    decomposed = unicodedata.normalize("NFKD", text.translate(PUNCTUATION_MAP))
    return unicodedata.normalize("NFC", OPTIONAL_MARKS.sub("", decomposed)).lower()


def format_number(value: Decimal) -> str:
    """Return the token of `value`, which has no separators and no trailing zeros."""
    text = f"{value:f}"
    return text.rstrip("0").rstrip(".") if "." in text else text


def is_currency(unit: str) -> bool:
    return unit in number_words.CURRENCY_CODES or any(
        unicodedata.category(character) == "Sc" for character in unit
    )


def are_units_conflicting(first: str, second: str) -> bool:
    """Return whether both are a currency or a percent sign, and cannot mean the same."""
    if first == second or not all(unit == "%" or is_currency(unit) for unit in (first, second)):
        return False
    return second not in CURRENCY_ALIASES.get(first, ()) and first not in CURRENCY_ALIASES.get(
        second, ()
    )


def scan_tokens(text: str) -> list[Token]:
    """Return the words and numbers of `text` with their offsets."""
    tokens: list[Token] = []
    text = text if text.isascii() else text.translate(NUMERIC_SYMBOL_MAP)
    position = 0
    for quantity in find_quantities(text) if MAY_CONTAIN_NUMBER.search(text) else []:
        if re.match(r"\.\d", text[quantity.end : quantity.end + 2]):
            continue  # the start of a version or dotted date
        tokens += _scan_words(text, position, quantity.start)
        tokens += _scan_quantity(text, quantity)
        position = quantity.end
    return [*tokens, *_scan_words(text, position, len(text))]


@lru_cache(2**16)
def tokenize(text: str) -> Tokens:
    """Return the tokens of `text` without articles. A text with no word is split at spaces."""
    if text[:6].lower() == "minus " and (quantity := parse_quantity(text)):
        return (format_number(quantity.value),)  # in a sentence, "minus" is an operator
    tokens = [token.text for token in scan_tokens(text)]
    # The last token is never an article: "Group A" differs from "Group".
    tokens[:-1] = [token for token in tokens[:-1] if token not in ARTICLES]
    return tuple(tokens or normalize_text(text).split() or text.split())


def _scan_words(text: str, start: int, end: int) -> Iterator[Token]:
    for match in WORD.finditer(text, start, end):
        word = normalize_text(match[0])
        if not match[0][0].isdigit():
            word = word.replace("'", "").replace(".", "")
        if word:
            yield Token(word, *match.span())


def _scan_quantity(text: str, quantity: Quantity) -> Iterator[Token]:
    """Yield the number, then its unit unless that is a currency or a percent sign."""
    start, end, number = quantity.start, quantity.end, format_number(quantity.value)
    if quantity.is_ordinal:
        number += ORDINAL_SUFFIXES.get(number[-1], "th") if number[-2:-1] != "1" else "th"
    elif re.fullmatch(r"\d,0\d", text[max(start - 2, 0) : start + 2]):
        number = text[start:end]  # after a decimal comma, 05 differs from 5
    unit = None
    if quantity.unit not in ("", "%") and not is_currency(quantity.unit):
        unit = re.search(r"[^\W\d][^\s\d]*\d?$", text[start:end])
    unit_start = start + unit.start() if unit else end
    yield Token(number, start, unit_start, quantity)
    yield from _scan_words(text, unit_start, end)
