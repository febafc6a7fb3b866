"""Finds the text cells that a question names, in whole or in part."""

import re
from collections import defaultdict
from collections.abc import Iterator

from components.tables.sql.functions import fold_text
from components.tables.sql.mentions import ValueMention
from components.tables.sql.question_words import QuestionWords
from components.tables.sql.schema import SqlColumn, quote_string
from components.tables.sql.value_index import (
    WORD,
    CellValue,
)
from components.text.words import STOP_WORDS

MAX_POSTING_COUNT = 5000  # a word in more distinct cells than this does not start a match
MAX_LITERAL_LENGTH = 40  # a longer cell is matched with LIKE
BOOLEAN_WORDS = {"yes", "no", "true", "false", "y", "n"}
OUTCOME = re.compile(r"(?i)[wldt],? *\(?\d")  # a game's result, such as "W 24-10"


def link_texts(question: QuestionWords) -> Iterator[ValueMention]:
    index = question.database.value_index
    known = question.header_words | question.cue_words
    variants = [
        {word} if word in STOP_WORDS else index.find_variants(word, position not in known)
        for position, word in enumerate(question.words)
    ]
    matches: defaultdict[tuple[SqlColumn, range], dict[CellValue, int]] = defaultdict(dict)
    for position, word in enumerate(question.words):
        for variant in sorted(variants[position]):
            values = index.values_by_word.get(variant, [])
            for value in values if len(values) <= MAX_POSTING_COUNT else ():
                span, offset = _extend_match(variants, position, value.words, variant)
                # A stop word alone is a match only as a whole cell beside its column's name.
                is_labelled = position - 1 in question.column_words[value.column]
                is_acronym = len(value.text) > 1 and value.text.isupper()
                is_whole = len(span) == len(value.words)
                if word not in STOP_WORDS or (
                    is_whole and (is_labelled or is_acronym or len(span) > 1)
                ):
                    matches[value.column, span][value] = offset
    for (column, span), values_by_offset in matches.items():
        yield from _create_text_mentions(question, column, span, values_by_offset)


def _create_text_mentions(
    question: QuestionWords, column: SqlColumn, span: range, offsets: dict[CellValue, int]
) -> Iterator[ValueMention]:
    content = [i for i in span if question.words[i] not in STOP_WORDS]
    is_generic = bool(content) and question.header_words.union(question.cue_words).issuperset(
        content
    )
    whole = [value for value in offsets if len(value.words) == len(span)]
    best = min(
        whole or offsets,
        key=lambda value: (value.words != question.words[span.start : span.stop], len(value.words)),
    )
    strength = 1.0 if whole else 0.4 + 0.5 * len(span) / len(best.words)
    is_header = len(content) == 1 and content[0] in question.header_words
    is_literal = best.words == question.words[span.start : span.stop]
    if is_header and not is_literal and question.column_words[column].isdisjoint(span):
        return  # the word names another column
    if is_generic or not content:
        strength *= 0.6
    is_single = len(offsets) == 1 and len(best.text) <= MAX_LITERAL_LENGTH
    if not whole and len(span) == 1:
        word = question.words[span.start]
        is_everywhere = sum(value.row_count for value in offsets) >= len(column.values)
        is_outcome = OUTCOME.match(best.text) and offsets[best] == 0
        if len(best.words[offsets[best]]) == 1 and not is_outcome:
            return  # an initial, as in "L. Moreau"
        if any(span.start in number.span and len(number.span) > 1 for number in question.numbers):
            return  # a group of digits, as in 120,000
        is_noun = span.start > 0 and question.words[span.start - 1] in ("which", "what")
        if (
            is_everywhere
            or is_noun
            or (not is_outcome and (span.start in question.cue_words or len(word) < 3))
        ):
            return
    if whole or is_single:
        yield ValueMention(column, span, column.reference, quote_string(best.text), strength)
    if not is_single and len(offsets) > len(whole):
        pattern = _build_like_pattern(best, offsets[best], len(span))
        like_strength = strength * 0.7 if whole else strength
        yield ValueMention(column, span, column.reference, pattern, like_strength, "like")


def link_booleans(question: QuestionWords) -> Iterator[ValueMention]:
    """A question names a yes/no column, as in "how many are active", and neither value."""
    for column in question.columns:
        indices = question.column_words[column]
        if indices and column.kind == "text" and len(column.distinct_values) <= 3:
            values = sorted(map(str, column.distinct_values), reverse=True)
            if {value.lower() for value in values} <= BOOLEAN_WORDS:
                span = range(min(indices), min(indices) + 1)
                for value in values:
                    yield ValueMention(column, span, column.reference, quote_string(value), 0.6)


def _extend_match(
    variants: list[set[str]], position: int, cell_words: tuple[str, ...], variant: str
) -> tuple[range, int]:
    """Return the longest span around `position` that the cell has, and where the cell has it."""
    shift = cell_words.index(variant) - position

    def is_match(index: int) -> bool:
        is_inside = 0 <= index < len(variants) and 0 <= index + shift < len(cell_words)
        return is_inside and cell_words[index + shift] in variants[index]

    start, end = position, position + 1
    while is_match(start - 1):
        start -= 1
    while is_match(end):
        end += 1
    return range(start, end), start + shift


def _build_like_pattern(value: CellValue, offset: int, word_count: int) -> str:
    folded = str(fold_text(value.text))
    text = value.text if len(folded) == len(value.text) else folded
    words = list(WORD.finditer(folded))[offset : offset + word_count]
    phrase = text[words[0].start() : words[-1].end()]
    is_initial = len(phrase) == 1 and offset == 0  # as in the result "W 24-10"
    return quote_string(f"{phrase}%" if is_initial else f"%{phrase}%")
