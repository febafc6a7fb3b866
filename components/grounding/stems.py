"""Stem sets, by which grounding matches a step's words with cells and documents."""

import re
from collections.abc import Iterable
from functools import lru_cache

from components.text.tokens import tokenize
from components.text.words import STOP_WORDS, stem_word

Stems = frozenset[str]

NUMBER_STEM = re.compile(r"-?\d{1,18}(\.\d+)?")


@lru_cache(2**16)
def get_stems(text: str) -> Stems:
    """Return the numbers and word stems of `text`, without stop words unless it has no others."""
    tokens = tokenize(re.sub(r"\\n|['’]s\b", " ", text)) if re.search(r"\w", text) else ()
    return Stems(map(stem_word, [token for token in tokens if token not in STOP_WORDS] or tokens))


def select_numbers(stems: Iterable[str]) -> set[str]:
    return set(filter(NUMBER_STEM.fullmatch, stems))
