"""The one list of English comparatives and superlatives."""

from typing import Literal, NamedTuple

Dimension = Literal["amount", "position", "time", "age", "quality", "speed"]


class Comparative(NamedTuple):
    """`sign` is 1 if the word selects more of `dimension`, and -1 if it selects less."""

    dimension: Dimension
    sign: int
    is_superlative: bool


# Each entry gives the comparatives, then a slash, then the superlatives.
_WORDS: dict[tuple[Dimension, int], str] = {
    ("amount", 1): """more higher larger greater bigger longer taller heavier wider deeper over
        exceed exceeds exceeded exceeding > / most highest largest greatest biggest longest tallest
        heaviest widest deepest maximum max""",
    ("amount", -1): """less fewer lower smaller shorter lighter narrower cheaper under < / least
        fewest lowest smallest shortest lightest narrowest cheapest minimum min""",
    ("position", 1): "above ahead / top",
    ("position", -1): "below behind / bottom",
    ("time", 1): "later after newer next following / latest last newest recent recently",
    ("time", -1): "earlier before sooner previous prior preceding / earliest first",
    ("age", 1): "older / oldest eldest",
    ("age", -1): "younger / youngest",
    ("quality", 1): "better / best",
    ("quality", -1): "worse / worst",
    ("speed", 1): "faster quicker / fastest quickest",
    ("speed", -1): "slower / slowest",
}
COMPARATIVES = {
    word: Comparative(dimension, sign, is_superlative=bool(degree))
    for (dimension, sign), entry in _WORDS.items()
    for degree, words in enumerate(entry.split("/"))
    for word in words.split()
}
