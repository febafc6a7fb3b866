"""Draws conditions on a table's columns, each as SQL and in words."""

import re
from dataclasses import dataclass
from random import Random

from components.tables.dates import MONTH_NAMES
from components.tables.generation.wording import ColumnWording, TableWording, fill_template
from components.tables.sql.schema import SqlColumn, SqlTable, format_value, quote_string
from components.tables.sql.text_links import BOOLEAN_WORDS
from components.tables.sql.value_index import split_header

MAX_VALUE_LENGTH = 40
ORDINALS = ["first", "second", "third", "fourth"]
# Each table lists a weight, the words, and the SQL that follows the column.
NUMBER_TESTS = [
    (5, "[over|more than|above|greater than|higher than] {low}", "> {low}"),
    (4, "[under|less than|below|lower than|fewer than] {high}", "< {high}"),
    (2, "[at least {low}|{low} or more|{low} or higher]", ">= {low}"),
    (1, "[at most {high}|{high} or less|no more than {high}]", "<= {high}"),
    (1, "between {low} and {high}", "between {low} and {high}"),
    (2, "{value}", "= {value}"),
]
DATE_TESTS = [
    (5, "in {month}", "month({column}) = {month_number}"),
    (4, "in {month} {year}", "{column} = '{month} {year}'"),
    (4, "in {year}", "year({column}) = {year}"),
    (1.5, "in [Q{quarter}|the {ordinal} quarter]", "quarter({column}) = {quarter}"),
    (
        1,
        "in [Q{quarter}|the {ordinal} quarter] [of|] {year}",
        "quarter({column}) = {quarter} and year({column}) = {year}",
    ),
    (1, "on [{day} {month} {year}|{month} {day}, {year}]", "{column} = '{day} {month} {year}'"),
    (1, "{word} [{month} {day}, {year}|{iso}]", "{column} {operator} '{day} {month} {year}'"),
    (1.5, "{word} {year}", "year({column}) {operator} {year}"),
    (0.5, "{word} {month} {year}", "{column} {operator} '{month} {year}'"),
]


@dataclass(frozen=True)
class Condition:
    column: SqlColumn
    sql: str
    phrase: str  # follows a noun: "in March"
    predicate: str  # follows a plural subject: "were placed in March"
    adjective: str = ""  # precedes a noun: "paid"


class ConditionSampler:
    """Groups the columns that a question can use by their role."""

    def __init__(self, table: SqlTable, wording: TableWording, rng: Random) -> None:
        self._table, self._wording, self._rng = table, wording, rng
        columns = list(filter(_is_usable, table.columns))
        texts = [column for column in columns if column.kind == "text"]
        self.labels = [c for c in texts if len(c.distinct_values) == len(table.rows)]
        self.categories = [column for column in texts if column not in self.labels]
        self.groups = [column for column in self.categories if len(column.distinct_values) > 2]
        self.measures = [column for column in columns if column.kind == "number"]
        self.dates = [column for column in columns if column.kind == "date"]
        self._optional = [column for column in columns if column.has_missing]

    def get_wording(self, column: SqlColumn) -> ColumnWording:
        return self._wording.columns.get(column.name, ColumnWording())

    def sample_name(self, column: SqlColumn) -> str:
        """Return the header without its unit, or one of its synonyms."""
        header = " ".join(split_header(re.sub(r"\(.*\)", "", column.name))) or column.name
        names = self.get_wording(column).names
        return self._rng.choice(names) if names and self._rng.random() < 0.6 else header

    def sample_condition(self, row: int, excluded: list[SqlColumn]) -> Condition | None:
        """Return a condition that `row` is likely to meet, so that conjunctions keep some rows."""
        options = [(self.match_category, column, 4.0) for column in self.categories]
        options += [(self._match_date, column, 4) for column in self.dates]
        options += [(self._compare_measure, column, 1.5) for column in self.measures]
        options += [(self._test_missing, column, 2) for column in self._optional]
        options = [o for o in options if o[1] not in excluded and o[1].values[row] is not None]
        if not options:
            return None
        sample, column, _ = self._rng.choices(options, [weight for *_, weight in options])[0]
        return sample(column, row)

    def mention_value(self, column: SqlColumn, row: int) -> str:
        """Return a cell as a person might type it."""
        text, rng = column.get_text(row), self._rng
        first_word = text.partition(" ")[0]
        if self.get_wording(column).is_person and rng.random() < 0.25:
            namesakes = {v for v in column.distinct_values if str(v).startswith(f"{first_word} ")}
            return first_word if len(namesakes) == 1 else text
        return text.lower() if rng.random() < 0.35 else text

    def match_category(self, column: SqlColumn, row: int) -> Condition | None:
        rng, wording, name = self._rng, self.get_wording(column), self.sample_name(column)
        literal, value = quote_string(column.get_text(row)), self.mention_value(column, row)
        sql = f"{column.reference} = {literal}"
        if value.lower() in BOOLEAN_WORDS:
            is_true = value.lower() in ("yes", "true", "y")
            state = fill_template(rng, "[are|are|have] {}" if is_true else "are not {}", name)
            return Condition(column, sql, f"that {state}", state, name if is_true else "")
        if rng.random() < 0.08:
            sql = f"{column.reference} != {literal}"
            negation = "[are not|aren't|haven't been]" if wording.is_adjective else "are not in"
            phrase = fill_template(rng, f"[that {negation}|excluding|other than] {{}}", value)
            return Condition(column, sql, phrase, fill_template(rng, negation + " {}", value))
        other = rng.choice(self._table.rows)
        if rng.random() < 0.04 and column.values[other] not in (None, column.values[row]):
            sql = f"{column.reference} in ({literal}, {quote_string(column.get_text(other))})"
            value = fill_template(rng, "{} [or|and] {}", value, self.mention_value(column, other))
        generic = ["with {name} {}", "where the {name} is {}", "for {}", "for the {} {name}"]
        phrase = rng.choice(wording.phrases * 3 + generic).format(value, name=name)
        fallbacks = ["have {name} {}", *(f"are {template}" for template in wording.phrases[:1])]
        predicate = rng.choice(wording.predicates * 3 + fallbacks).format(value, name=name)
        return Condition(column, sql, phrase, predicate, value if wording.is_adjective else "")

    def _test_missing(self, column: SqlColumn, row: int) -> Condition | None:
        name = self.sample_name(column)
        phrase = fill_template(self._rng, "[with no|without a|missing a] {}", name)
        predicate = "[have no|are missing a|don't have a|have a blank|are still waiting on a] {}"
        sql = f"{column.reference} is null"
        return Condition(column, sql, phrase, fill_template(self._rng, predicate, name))

    def _match_date(self, column: SqlColumn, row: int) -> Condition | None:
        rng, date = self._rng, column.typed.values[row]
        if not (date.year and date.month and date.day):
            return None
        word, operator = rng.choice([("after", ">"), ("before", "<"), ("since", ">=")])
        quarter = (date.month + 2) // 3
        fields = {
            **{"column": column.reference, "word": word, "operator": operator},
            **{"year": date.year, "quarter": quarter, "ordinal": ORDINALS[quarter - 1]},
            **{"month": MONTH_NAMES[date.month - 1].title(), "month_number": date.month},
            **{"day": date.day, "iso": date.isoformat()[:10]},
        }
        _, template, sql = rng.choices(DATE_TESTS, [test[0] for test in DATE_TESTS])[0]
        text = fill_template(rng, template, **fields)
        verb = rng.choice(self.get_wording(column).verbs or ["dated"])
        is_verb_needed = column is not self.dates[0]  # without one, the first date is meant
        phrase = f"{verb} {text}" if is_verb_needed or rng.random() < 0.2 else text
        return Condition(column, sql.format(**fields), phrase, f"were {verb} {text}")

    def _compare_measure(self, column: SqlColumn, row: int) -> Condition | None:
        rng, name, value = self._rng, self.sample_name(column), column.typed.values[row]
        if 0 in column.distinct_values and rng.random() < 0.5:
            phrase, predicate = fill_template(rng, "with [a|any] {}", name), f"have a {name}"
            return Condition(column, f"{column.reference} > 0", phrase, predicate)
        low, high = sorted(float(f"{value * factor:.1g}") for factor in (0.7, 1.6))
        numbers = {"low": low, "high": high, "value": float(value)}
        _, template, sql = rng.choices(NUMBER_TESTS, [test[0] for test in NUMBER_TESTS])[0]
        sql = sql.format(**{key: format_value(number) for key, number in numbers.items()})
        written = {key: self._format_number(column, number) for key, number in numbers.items()}
        text = fill_template(rng, template, **written)
        amount = f"{text} {name}" if name.endswith("s") else f"a {name} of {text}"
        predicates = [
            f"have {amount}",
            *(t.format(text) for t in self.get_wording(column).above * 2),
        ]
        is_main = column.typed.unit and column is self.measures[-1] and sql[0] in "<>"
        phrase = text if is_main and rng.random() < 0.5 else f"with {amount}"
        return Condition(column, f"{column.reference} {sql}", phrase, rng.choice(predicates))

    def _format_number(self, column: SqlColumn, value: float) -> str:
        text, unit = format_value(value), column.typed.unit
        if value >= 1000 and value % 1000 == 0:
            text = self._rng.choice([text, f"{value:,.0f}", f"{value:,.0f}", f"{text[:-3]}k"])
        if unit == "%":
            return f"{text}%"
        is_symbol = len(unit) == 1 and not unit.isalpha()
        return unit + text if is_symbol and self._rng.random() < 0.8 else text


def _is_usable(column: SqlColumn) -> bool:
    """A question can name a column that has its own header, and short, unambiguous values."""
    return (
        column.name == " ".join(column.typed.header.split())
        and len(column.distinct_values) > 1
        and not column.typed.ambiguity
        and all(len(str(value)) <= MAX_VALUE_LENGTH for value in column.distinct_values)
    )
