"""An inverted index from words to the distinct cell texts of a database."""

import difflib
import re
from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import lru_cache
from itertools import takewhile

from components.tables.sql.functions import fold_text
from components.tables.sql.schema import SqlColumn, SqlTable

WORD = re.compile(r"[^\W_]+")
BUCKET_PREFIX_LENGTH = 2
MIN_STEM_LENGTH = 3
MIN_TYPO_LENGTH = 5
MIN_TYPO_SIMILARITY = 0.84
# Two words are forms of one another if they differ only in endings from one of these sets.
INFLECTIONS = {"", "s", "es", "d", "ed", "ing", "e", "y", "ies", "ied"}
DERIVATIONS = {
    "",
    "a",
    "y",
    "e",
    "o",
    "n",
    "an",
    "ian",
    "ans",
    "ians",
    "ese",
    "ish",
    "en",
    "er",
    "or",
}
SYNONYM_GROUPS = [
    "win wins won winning winner winners victory victories w",
    "lose loses lost loss losses losing defeat defeats l",
    "draw draws drawn drew tie ties tied d t",
    "american america usa us",
    "british britain uk gbr",
    "french france",
    "dutch netherlands",
    "spanish spain",
    "swiss switzerland",
    "women woman female females f",
    "men man male males m",
    "position pos",
    "points pts",
    "quantity qty",
    "average avg",
    "department dept",
]
SYNONYMS = {word: set(group.split()) for group in SYNONYM_GROUPS for word in group.split()}


@dataclass(frozen=True, slots=True)
class CellValue:
    column: SqlColumn
    text: str
    words: tuple[str, ...]
    row_count: int


def split_words(text: str) -> tuple[str, ...]:
    return tuple(WORD.findall(str(fold_text(text))))


@lru_cache(2**12)
def split_header(header: str) -> tuple[str, ...]:
    """Also splits camelCase."""
    return split_words(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", header))


@lru_cache(2**17)
def is_same_word(word: str, other: str) -> bool:
    """Whether `other` is `word`, an inflection or derivation of it, or a synonym."""
    if word == other or (len(word) > 1 and other in SYNONYMS.get(word, ())):
        return True
    length = sum(1 for _ in takewhile(bool, map(str.__eq__, word, other)))
    if length < MIN_STEM_LENGTH or not (word.isalpha() and other.isalpha()):
        return False
    endings = {word[length:], other[length:]}
    if "" in endings and not endings.isdisjoint("aoy"):  # "cost" is not "Costa"
        return False
    return endings <= INFLECTIONS or (length > MIN_STEM_LENGTH and endings <= DERIVATIONS)


class ValueIndex:
    """Covers text columns, and the cells of typed columns that have no typed value."""

    def __init__(self, tables: list[SqlTable]) -> None:
        self.values_by_word: defaultdict[str, list[CellValue]] = defaultdict(list)
        for table in tables:
            for column in table.columns:
                rows = table.rows if column.kind == "text" else column.typed.unparsed_rows
                for text, row_count in Counter(column.typed.cells[row] for row in rows).items():
                    value = CellValue(column, " ".join(text.split()), split_words(text), row_count)
                    for word in set(value.words):
                        self.values_by_word[word].append(value)
        self._words_by_prefix: defaultdict[str, list[str]] = defaultdict(list)
        for word in filter(str.isalpha, self.values_by_word):
            self._words_by_prefix[word[:BUCKET_PREFIX_LENGTH]].append(word)

    def find_variants(self, word: str, allow_typo: bool) -> set[str]:
        """Return the indexed words that a question's `word` may stand for."""
        similar = self._words_by_prefix.get(word[:BUCKET_PREFIX_LENGTH], [])
        candidates = {word, *similar, *SYNONYMS.get(word, ())} & self.values_by_word.keys()
        variants = {other for other in candidates if is_same_word(word, other)}
        if not variants and allow_typo and len(word) >= MIN_TYPO_LENGTH:
            return set(difflib.get_close_matches(word, similar, 1, MIN_TYPO_SIMILARITY))
        return variants
