"""The rows that a statement's filters select, and the result type of its readings."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from components.grounding.execution.statement import Filter, Statement
from components.grounding.execution.table_index import Rows
from components.tables.sql.cues import Cue
from components.tables.sql.mentions import NumberMention
from components.tables.sql.schema import SqlColumn

Term = Cue | NumberMention


@dataclass(frozen=True)
class Reading:
    """One interpretation of a statement, and whether it holds in the table.

    Attributes:
        terms: The cues and numbers that the interpretation accounts for.
        is_plain: False if the interpretation rests on a guess, such as an unnamed column.
        words: The words of `checker.UNSUPPORTED` that it accounts for.
    """

    is_true: bool
    reason: str
    terms: Sequence[Term] = ()
    is_plain: bool = True
    words: Sequence[str] = ()


@dataclass
class Selection:
    """`filters` of `statement`, applied to the rows of one table.

    Attributes:
        scopes: `all_rows`, then the row sets of the question, to which a step may be restricted.
    """

    statement: Statement
    filters: list[Filter]
    all_rows: Rows
    scopes: list[Rows]

    @property
    def bound_columns(self) -> set[SqlColumn]:
        return {column for item in self.filters for column in item.columns}

    def list_columns(self) -> list[SqlColumn]:
        index = self.statement.index
        columns = self.statement.linked.columns
        return [c for c in columns if index.get_rows(index.get_table(c)) is self.all_rows]

    def select_rows(self, filters: Iterable[Filter]) -> Rows:
        """Intersect `filters`. Different values of one column are alternatives."""
        rows = self.all_rows
        for group in group_rivals(filters):
            rows &= Rows().union(*(item.rows for item in group))
        return rows

    def describe(self, filters: Iterable[Filter]) -> str:
        get_phrase = self.statement.linked.get_phrase
        phrases = (
            f"'{get_phrase(f.span)}'" if f.columns else f"index {min(f.rows)}" for f in filters
        )
        return " and ".join(phrases)

    def describe_count(self, filters: list[Filter], rows: Rows) -> str:
        condition = f" with {self.describe(filters)}" if filters else ""
        return f"the number of rows{condition} is {len(rows)}"


def group_rivals(filters: Iterable[Filter]) -> list[list[Filter]]:
    """Group the filters that name different values of one column and cannot share a row."""
    groups: list[list[Filter]] = []
    for item in filters:
        for group in groups:
            if item.is_rival(group[0]) and all(item.rows.isdisjoint(f.rows) for f in group):
                group.append(item)
                break
        else:
            groups.append([item])
    return groups
