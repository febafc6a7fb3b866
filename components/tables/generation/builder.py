"""The parts from which one question is composed: columns, conditions and noun phrases."""

from collections.abc import Sequence
from random import Random

from components.records import Table
from components.tables.generation.conditions import Condition, ConditionSampler
from components.tables.generation.wording import TableWording, fill_template, pluralize
from components.tables.sql.database import get_database
from components.tables.sql.schema import SqlColumn

Question = tuple[str, str]  # its text and its query

WHAT = "[What is|What's|What was|What's|Tell me|Give me|Show]"


class NoOptionError(Exception):
    """The table has no column or value in the role that a kind of question needs."""


class QuestionBuilder:
    """Its conditions are drawn so that `row` is likely to meet them."""

    def __init__(self, table: Table, wording: TableWording, rng: Random) -> None:
        (self.table,) = get_database(table).tables
        self.sampler, self.rng = ConditionSampler(self.table, wording, rng), rng
        self.row = self.choose(self.table.rows)
        self.noun = rng.choice(wording.nouns)
        self.nouns = pluralize(self.noun)
        self.conditions: list[Condition] = []
        self.is_descending = rng.random() < 0.7
        self.direction = "desc" if self.is_descending else "asc"
        self.extreme = self.choose_by_direction(
            "[highest|highest|largest|biggest|maximum|top|best]", "[lowest|lowest|smallest|minimum]"
        )

    def choose[T](self, options: Sequence[T]) -> T:
        if not options:
            raise NoOptionError
        return self.rng.choice(options)

    def choose_by_direction(self, descending: str, ascending: str) -> str:
        return fill_template(self.rng, descending if self.is_descending else ascending)

    def write(self, *templates: str, **fields: object) -> str:
        """Fill in one of `templates`, which may also use the fields that are defined here."""
        common = {
            **{"noun": self.noun, "nouns": self.nouns, "extreme": self.extreme},
            "phrases": " ".join(condition.phrase for condition in self.conditions),
            "rows": self.describe_rows(self.nouns),
            "scope": self._describe_scope(),
        }
        return fill_template(self.rng, self.choose(templates), **common | fields)

    def add_conditions(self, weights: Sequence[float], *excluded: SqlColumn) -> None:
        """Add 0, 1, 2... conditions, with the relative frequencies `weights`."""
        for _ in range(self.rng.choices(range(len(weights)), weights)[0]):
            used = [*excluded, *(condition.column for condition in self.conditions)]
            self.conditions += filter(None, [self.sampler.sample_condition(self.row, used)])
        self.conditions.sort(key=lambda c: (not c.adjective, c.column.kind == "date"))

    def build_query(self, items: str, tail: str = "") -> str:
        conditions = " and ".join(condition.sql for condition in self.conditions)
        where = f" where {conditions}" if conditions else ""
        return f"select {items} from t{where} {tail}".rstrip()

    def describe_rows(self, noun: str, conditions: list[Condition] | None = None) -> str:
        conditions = self.conditions if conditions is None else conditions
        if conditions and conditions[0].adjective and self.rng.random() < 0.7:
            noun, conditions = f"{conditions[0].adjective} {noun}", conditions[1:]
        return " ".join([noun, *(condition.phrase for condition in conditions)])

    def describe_clause(self) -> str:
        """Return a subject and its predicate, such as "paid invoices were issued in March"."""
        *earlier, last = self.conditions or self.choose([])
        return f"{self.describe_rows(self.nouns, earlier)} {last.predicate}"

    def _describe_scope(self) -> str:
        """Return the words that restrict a total, such as "of paid invoices in March"."""
        if not self.conditions:
            template = "[|||overall|so far|this year|across all {0}|of all {0}]"
            return fill_template(self.rng, template, self.nouns)
        if self.rng.random() < 0.3 or self.conditions[0].phrase.startswith("that"):
            return fill_template(self.rng, "[of|for|from] {}", self.describe_rows(self.nouns))
        return " ".join(condition.phrase for condition in self.conditions)

    def choose_amount(self) -> SqlColumn:
        """Return a column that can be summed."""
        measures = self.sampler.measures
        preferred = [column for column in measures if self.sampler.get_wording(column).totals]
        return self.choose(preferred * 3 + [c for c in measures if c.typed.is_additive])

    def choose_label(self) -> tuple[SqlColumn, str]:
        """Return a column that names rows, and the words that ask for it."""
        labels = self.sampler.labels
        column = self.choose(labels[-1:] * 4 + labels)
        if self.sampler.get_wording(column).is_person and self.rng.random() < 0.6:
            return column, "Who"
        noun = self.noun if column is labels[-1] else self.sampler.sample_name(column)
        return column, fill_template(self.rng, "[Which|Which|What] {}", noun)

    def choose_group(self) -> tuple[SqlColumn, str, str]:
        """Return a column, the SQL of a grouping key on it, and that key's name."""
        column = self.choose(self.sampler.groups * 3 + self.sampler.dates[:1] * 3)
        if column.kind != "date":
            return column, column.reference, self.sampler.sample_name(column)
        name = self.choose(["month", "month", "month", "year"])
        return column, f"{'month_name' if name == 'month' else name}({column.reference})", name
