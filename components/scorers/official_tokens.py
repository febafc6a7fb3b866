"""The fixed normalization and tokenization of the WTQ, TableBench and MMQA metrics.

It is separate from `components.text.tokens`, so that benchmark scores stay comparable.
"""

import re
import unicodedata
from functools import lru_cache

from components.text.tokens import ARTICLES, PUNCTUATION_MAP, Tokens

TOKEN = re.compile(
    r"""
      \d+(?:\.\d+){2,}                               # a version or a dotted date
    | \d+(?:st|nd|rd|th)\b
    | (?P<sign>(?<![\w)%-])-[$€£]?)?                 # a dash after a word is a hyphen
      (?P<number>(?:\d{1,3}(?:,\d{3})+(?!\d)|\d+)(?:\.\d+)?|(?<![\w.])\.\d+)
    | \b[^\W\d]-(?![^\s,])                           # a grade such as B-
    | [^\W\d_]+(?:[+\#]+(?!\w))?
    | [<>≤≥]
    """,
    re.VERBOSE,
)


def normalize_text(text: str) -> str:
    """Lower case, without accents, and with one kind of dash and quote."""
    decomposed = unicodedata.normalize("NFKD", text.translate(PUNCTUATION_MAP))
    return "".join(c for c in decomposed if unicodedata.category(c) != "Mn").lower()


@lru_cache(2**16)
def tokenize(text: str) -> Tokens:
    # U.S. becomes us, and O'Neil becomes oneil.
    normalized = re.sub(r"(?<=\b[a-z])\.(?=[a-z]\b)|(?<=[a-z])'", "", normalize_text(text))
    tokens = [
        _format_number(m["sign"], m["number"]) if m["number"] else m[0]
        for m in TOKEN.finditer(normalized)
    ]
    # A last word is no article: "Group A" is not "Group".
    kept = [token for token in tokens[:-1] if token not in ARTICLES] + tokens[-1:]
    # Normalization can erase a text that consists of marks, such as a lone cedilla.
    return tuple(kept or normalized.split() or text.split())


def _format_number(sign: str | None, digits: str) -> str:
    whole, _, fraction = digits.replace(",", "").partition(".")
    number = f"{whole.lstrip('0') or 0}.{fraction}".rstrip("0").rstrip(".")
    return f"-{number}" if sign and number != "0" else number
