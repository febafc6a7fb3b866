"""Splits a question into words, and finds its cues, numbers and column names."""

from components.tables.sql.cues import COMPARISONS, Operation, find_cues
from components.tables.sql.database import Database
from components.tables.sql.functions import fold_text
from components.tables.sql.mentions import NumberMention
from components.tables.sql.schema import SqlColumn
from components.tables.sql.value_index import (
    WORD,
    is_same_word,
    split_header,
    split_words,
)
from components.text.numbers import find_quantities
from components.text.words import STOP_WORDS

MAX_QUESTION_LENGTH = 1000
MAX_CUE_DISTANCE = 3  # words between a comparison and its number


class QuestionWords:
    """A span is a range of indices into `words`."""

    def __init__(self, database: Database, question: str) -> None:
        self.database = database
        self.text = str(fold_text(question[:MAX_QUESTION_LENGTH]))
        self._matches = list(WORD.finditer(self.text))
        self.words = tuple(match[0] for match in self._matches)
        self.cues = find_cues(self.words)
        self.operations = frozenset(operation for cue in self.cues for operation in cue.operations)
        titles = set(split_words(" ".join(table.title for table in database.tables)))
        self.title_words = {index for index, word in enumerate(self.words) if word in titles}
        self.columns = [column for table in database.tables for column in table.columns]
        self.column_words = {column: self._find_header_words(column) for column in self.columns}
        self.header_words = {i for indices in self.column_words.values() for i in indices}
        self.cue_words = {index for cue in self.cues for index in cue.span}
        self.numbers = [
            NumberMention(self.get_span(quantity.start, quantity.end), quantity)
            for quantity in find_quantities(self.text)
        ]

    def get_phrase(self, span: range) -> str:
        return self.text[self._matches[span[0]].start() : self._matches[span[-1]].end()]

    def find_comparisons(self, span: range) -> list[Operation]:
        """Return the comparisons that the words around `span` ask for."""
        nearby = {
            operation
            for cue in self.cues
            if 0 <= span.start - cue.span.stop <= MAX_CUE_DISTANCE
            or (0 <= cue.span.start - span.stop <= 2 and len(cue.span) > 1)  # "3 goals or more"
            for operation in cue.operations
        }
        return [operation for operation in COMPARISONS if operation in nearby]

    def is_row_count(self, number: NumberMention) -> bool:
        """Whether `number` says how many rows to take, as in "top 3"."""
        return self.words[: number.span.start][-1:] in (("top",), ("bottom",))

    def get_span(self, start: int, end: int) -> range:
        indices = [i for i, m in enumerate(self._matches) if m.start() < end and m.end() > start]
        return range(indices[0], indices[-1] + 1) if indices else range(0)

    def _find_header_words(self, column: SqlColumn) -> frozenset[int]:
        header = [word for word in split_header(column.name) if word not in STOP_WORDS]
        return frozenset(
            index
            for index, word in enumerate(self.words)
            if word not in STOP_WORDS and any(is_same_word(word, other) for other in header)
        )
