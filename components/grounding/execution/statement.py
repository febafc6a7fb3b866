"""Parses a sentence into row filters, counts and the operations that remain to be checked."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property

from components.grounding.execution.sentence import LinkedSentence
from components.grounding.execution.table_index import Rows, TableIndex
from components.scorers.checks.arithmetic import matches_value
from components.tables.sql.cues import Cue, Operation
from components.tables.sql.mentions import NumberMention, ValueMention
from components.tables.sql.schema import SqlColumn
from components.text.comparatives import COMPARATIVES
from components.text.numbers import YEAR, parse_quantity
from components.text.words import DISCOURSE_MARKERS, STOP_WORDS

COUNT_NOUNS = {"time", "times", "occasion", "occasions", "row", "rows", "entry", "entries", "of"}
TIME_BOUNDS = {"before", "after", "since", "prior", "earlier", "later"}
# Words that connect a row's values without adding a condition.
LINKING_WORDS = DISCOURSE_MARKERS.union(
    """value values column columns table chart row rows entries number amount total play played
    playing game games match matches team teams player players season year time times hold held
    take took place come came occur occurred happen happened against during receive received
    score scored located belong belongs use used called named exactly equal appear appears
    feature featured include includes one than all only each every different t vs yes got
    earn earned finish finished participate compete competed""".split()  # noqa: SIM905
)
MIN_STRENGTH = 0.5
MIN_EXACT_STRENGTH = 0.8
MIN_RELATIVE_STRENGTH = 0.75  # of an alternative match for the same words


@dataclass(frozen=True)
class Filter:
    """The words at `span` select `rows` by their cell in one of `columns`, or by their index."""

    span: range
    columns: frozenset[SqlColumn]
    rows: Rows
    is_exact: bool = True  # False if the words may not refer to the cell at all
    is_threshold: bool = False
    number: NumberMention | None = None

    def is_rival(self, other: "Filter") -> bool:
        """Return whether the filters name different values of one column."""
        is_same_column = self.columns & other.columns or not (self.columns or other.columns)
        is_threshold = self.is_threshold or other.is_threshold
        return bool(is_same_column) and not is_threshold and self.rows != other.rows


class Statement(LinkedSentence):
    """A sentence, with a role assigned to each of its values.

    Attributes:
        filters: The conditions on rows, in sentence order.
        counts: The numbers that may count rows.
        free_numbers: The numbers that are neither a cell, a threshold nor a count.
        cues: The operation phrases that no filter or header accounts for.
    """

    def __init__(self, index: TableIndex, text: str) -> None:
        super().__init__(index, text)
        self.filters: list[Filter] = []
        self.counts: list[NumberMention] = []
        self.free_numbers: list[NumberMention] = []
        mentions: defaultdict[range, list[ValueMention]] = defaultdict(list)
        for mention in self.linked.values:
            mentions[mention.span].append(mention)
        numbers = [number for number in self.linked.numbers if number.span]
        phrases = mentions.keys() - {number.span for number in numbers}
        for span in sorted(phrases, key=lambda span: (-len(span), span.start)):
            if self.value_positions.isdisjoint(span):
                self._add_phrase(span, mentions[span])
        for number in numbers:
            if self.value_positions.isdisjoint(number.span):
                self._add_number(number, mentions[number.span])
        self.filters.sort(key=lambda item: item.span.start)
        linked = self.value_positions.union(*map(self.locate_name, self.named_columns))
        self.cues = [cue for cue in self.linked.cues if not linked.issuperset(cue.span)]

    @cached_property
    def unknown_words(self) -> list[str]:
        """The content words that nothing in the table or in the cues accounts for."""
        spans = [cue.span for cue in self.linked.cues] + [n.span for n in self.linked.numbers]
        known = self.value_positions.union(*self.linked.column_words.values(), *spans)
        ignored = STOP_WORDS | LINKING_WORDS | self.index.title_words
        return [word for i, word in enumerate(self.words) if i not in known and word not in ignored]

    @cached_property
    def unlinked_text(self) -> str:
        """The text without the filters' phrases and the headers."""
        text = self.linked.text
        phrases = [self.linked.get_phrase(item.span) for item in self.filters]
        for phrase in [*phrases, *(column.name.lower() for column in self.named_columns)]:
            text = text.replace(phrase, "_", 1)
        return text

    def find_cues(self, *operations: Operation) -> list[Cue]:
        cues = (cue for cue in self.cues if not cue.operations.isdisjoint(operations))
        return sorted(cues, key=lambda cue: cue.span.start)

    def has_number(self, rows: Rows, number: NumberMention) -> bool:
        """Return whether a cell of `rows` has `number`: in a named column, if one labels it."""
        measures = self.find_measures(number.span)
        values = self.index.list_written_numbers(rows, measures if self._has_label(number) else [])
        digits = self._get_digits(number)
        return any(value == digits or matches_value(number.quantity, value) for value in values)

    def _has_label(self, number: NumberMention) -> bool:
        nearest = self.find_measures(number.span)[:1]
        return any(c.kind == "number" and self.is_label(c, number.span) for c in nearest)

    def _get_digits(self, number: NumberMention) -> float:
        """Return the value without its magnitude word, as a column of millions holds it."""
        written = self.linked.text[number.quantity.start : number.quantity.end]
        return float((parse_quantity(written.split()[0]) or number.quantity).value)

    def _add_filter(self, item: Filter) -> None:
        self.filters.append(item)
        self.value_positions.update(item.span)

    def _add_phrase(self, span: range, mentions: list[ValueMention]) -> None:
        content = [position for position in span if self.words[position] not in STOP_WORDS]
        best = max(mentions, key=lambda mention: mention.strength)
        is_header = (
            any(positions.issuperset(content) for positions in self.linked.column_words.values())
            or self.words[span.start] in ("row", "rows", "column")
            or self.index.is_subheader(best.column, best.condition)
        )
        generic_words = self.index.title_words | LINKING_WORDS
        is_generic = is_header or generic_words.issuperset(self.words[i] for i in content)
        is_whole = best.strength >= MIN_EXACT_STRENGTH and not is_header
        if best.strength < MIN_STRENGTH or (is_generic and not is_whole):
            return
        if best.column.kind == "date" and self.find_operator(span):
            self._add_threshold(span, best.column, best.expression, best.literal)
        else:
            mentions = [m for m in mentions if m.strength >= MIN_RELATIVE_STRENGTH * best.strength]
            self._add_mentions(span, mentions, is_exact=is_whole or len(content) > 1)

    def _add_mentions(
        self,
        span: range,
        mentions: list[ValueMention],
        is_exact: bool,
        number: NumberMention | None = None,
    ) -> None:
        """Add the union of `mentions`, or of those whose column is named beside `span`."""
        mentions = [
            mention
            for mention in mentions
            if self.named_columns.get(mention.column) == 1
            and self.measure_distance(mention.column, span) < 1
        ] or mentions
        if rows := Rows().union(
            *(self.index.select_rows(m.column, m.condition) or () for m in mentions)
        ):
            columns = frozenset(mention.column for mention in mentions)
            self._add_filter(Filter(span, columns, rows, is_exact, number=number))
        elif number:
            self.free_numbers.append(number)

    def _add_threshold(self, span: range, column: SqlColumn, expression: str, literal: str) -> None:
        if bound := self.find_operator(span):
            rows = self.index.select_rows(column, f"{expression} {bound[1]} {literal}")
            if rows is not None:
                self._add_filter(Filter(span, frozenset([column]), rows, is_threshold=True))
                self.value_positions.update(bound[0].span)

    def _add_number(self, number: NumberMention, mentions: list[ValueMention]) -> None:
        span, value = number.span, number.quantity.value
        previous, phrase = self.get_word(span.start - 1), self.linked.get_phrase(span)
        is_year = bool(YEAR.fullmatch(phrase))
        bound = {
            c for f in self.filters if not f.is_threshold for c in f.columns if c.kind != "number"
        }
        measures = self.find_measures(span, bound)
        headers = (
            self.linked.column_words[c] for c, named in self.named_columns.items() if named == 1
        )
        if previous == "row":
            if any(value in self.index.get_rows(table) for table in self.index.database.tables):
                self._add_filter(Filter(span, frozenset(), Rows([int(value)])))
        elif previous in ("index", "column") or any(header.issuperset(span) for header in headers):
            return
        elif phrase == "first" and not any(c.is_rank and self.is_label(c, span) for c in measures):
            return  # an operation, except in "first place"
        elif not is_year and self._is_count(number):
            self.counts.append(number)
        elif column := self._find_threshold_column(span, is_year, measures):
            function = {"date": "year", "text": "num"}.get(column.kind)
            expression = f"{function}({column.reference})" if function else column.reference
            self._add_threshold(span, column, expression, number.literal)
        elif is_year and mentions:
            self._add_mentions(span, mentions, True, number)
        elif mentions or not (number.quantity.is_spelled or phrase in self.index.title_words):
            self._add_value(number, mentions, measures)

    def _add_value(
        self, number: NumberMention, mentions: list[ValueMention], measures: list[SqlColumn]
    ) -> None:
        """Bind `number` to a column that is named for it, else to the cells that equal it."""
        span, values = number.span, {float(number.quantity.value), self._get_digits(number)}
        for column in measures:
            is_adjacent = self.measure_distance(column, span) < 1
            is_subject = self.index.is_identifier(column) and len(measures) > 1
            is_free = column is measures[0] or not self.is_label(measures[0], span)
            if (is_adjacent or (is_free and not is_subject)) and (
                rows := self.index.find_rows(column, values)
            ):
                self._add_filter(Filter(span, frozenset([column]), rows, number=number))
                return
        mentions = [] if self._has_label(number) else mentions
        self._add_mentions(span, mentions, not number.quantity.is_spelled, number)

    def _is_count(self, number: NumberMention) -> bool:
        span, quantity = number.span, number.quantity
        previous, noun = self.get_word(span.start - 1), self.get_word(span.stop)
        is_whole = quantity.precision == 1 and quantity.value >= 0 and not quantity.is_ordinal
        if (
            not is_whole
            or quantity.unit
            or self.linked.text[quantity.end : quantity.end + 1] != " "
        ):
            return False
        if quantity.is_spelled and quantity.value == 1:  # usually a pronoun or an article
            return noun in ("of", "time") or previous in ("only", "just", "exactly")
        if noun in COUNT_NOUNS:
            return True
        for column in filter(self.index.get_numbers, self.linked.columns):
            positions = self.linked.column_words[column]
            is_labelled = span.start - 1 in positions and column in self.named_columns  # "week 3"
            if is_labelled or (span.stop in positions and not self.index.is_identifier(column)):
                return False
        is_noun = noun.isalpha() and noun not in STOP_WORDS and noun not in COMPARATIVES
        return (
            is_noun
            and previous not in ("from", "to", "shows")
            and quantity.value <= self.index.row_count
        )

    def _find_threshold_column(
        self, span: range, is_year: bool, measures: list[SqlColumn]
    ) -> SqlColumn | None:
        if not (bound := self.find_operator(span)):
            return None
        word = self.words[bound[0].span.start]
        if is_year and word in TIME_BOUNDS:
            dated = list(filter(self.index.holds_dates, self.linked.columns))
            measures = [c for c in measures if c in dated] or (dated if len(dated) == 1 else [])
        else:
            measures = [column for column in measures if column.kind != "date"]
        # "Ranked higher than 3" can mean either direction.
        is_ambiguous = word in ("higher", "lower", "above", "below")
        return None if not measures or (measures[0].is_rank and is_ambiguous) else measures[0]
