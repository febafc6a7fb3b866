"""The kinds of exact question. Each computes its trace, with a check for every step."""

from dataclasses import dataclass, replace
from decimal import Decimal
from typing import ClassVar

from components.records import Citation, Example, Step, Table
from components.tables.generation.traced.columns import Column
from components.tables.sql.schema import quote_identifier, quote_string
from components.utils.hashing import compute_digest


def get_row_label(key: Column | None, row: int) -> str:
    return key.cells[row] if key else f"row {row}"


@dataclass(frozen=True)
class SqlCheck:
    """The query whose result a step should state: SELECT `values` FROM t `clause`."""

    values: str
    clause: str = ""


@dataclass(frozen=True)
class SolutionStep:
    subquestion: str
    step: Step
    result: str  # the values that the step arrives at
    check: SqlCheck | str  # a string is Python, which tests the step's own arithmetic


@dataclass(frozen=True)
class Query:
    """A change to `column`, `rows`, `selects_larger`, `bound` or `error` keeps the wording."""

    kind: ClassVar[str]

    table: Table
    key: Column | None
    column: Column
    question: str
    rows: list[int]  # those that the question names
    names: list[str]  # the labels of `rows`
    word: str = ""  # such as "highest" or "above 12"
    selects_larger: bool = True
    bound: Decimal | str = ""  # what a count compares with
    error: Decimal = Decimal(0)  # sum_step to a sum or count

    def solve(self) -> tuple[list[SolutionStep], SolutionStep]:
        """Return the steps of the solution, and the answer as one more step."""
        raise NotImplementedError

    def build_example(self, source: str) -> Example:
        solution, answer = self.solve()
        return Example(
            id=f"{source}-{compute_digest([self.table.id, self.question])[:12]}",
            question=self.question,
            evidence=self.table,
            answer=answer.result,
            source=source,
            gold_citations=sorted({cell for item in solution for cell in item.step.citations}),
            steps=[replace(item.step, kind=None) for item in solution],
            plan=[item.subquestion for item in solution],
            metadata={"kind": self.kind},
        )

    @property
    def _values(self) -> dict[int, Decimal]:
        return self.column.values or {}

    @property
    def _column_sql(self) -> str:
        return quote_identifier(self.column.name)

    @property
    def _key_sql(self) -> str:
        return quote_identifier(self.key.name) if self.key else "'row ' || rowid"

    def _build_where_clause(self, *names: str) -> str:
        listing = ", ".join(map(quote_string, names))
        return f"WHERE {self._key_sql} " + (f"IN ({listing})" if names[1:] else f"= {listing}")

    @property
    def _order_clause(self) -> str:
        nulls = " NULLS LAST" if None in self.column.typed.values else ""
        return (
            f"ORDER BY {self._column_sql} {'DESC' if self.selects_larger else 'ASC'}{nulls} LIMIT 1"
        )

    def _cite_values(self, *rows: int) -> list[Citation]:
        return [(row, self.column.index) for row in rows]

    def _cite_label(self, row: int) -> list[Citation]:
        return [(row, self.key.index)] if self.key else []

    def _build_value_steps(self) -> list[SolutionStep]:
        return [
            SolutionStep(
                f"What is the {self.column.name} of {name}?",
                Step(
                    f"The {self.column.name} of {name} is {self.column.cells[row]}.",
                    self._cite_label(row) + self._cite_values(row),
                    "schema",
                ),
                self.column.cells[row],
                SqlCheck(self._column_sql, self._build_where_clause(name)),
            )
            for row, name in zip(self.rows, self.names, strict=True)
        ]

    def _build_listing_step(self) -> SolutionStep:
        listing = ", ".join(self.column.cells.values())
        step = Step(
            f"The {self.column.name} values are {listing}.",
            self._cite_values(*self.column.cells),
            "retrieval",
        )
        check = SqlCheck(f"group_concat({self._column_sql}, ', ')")
        return SolutionStep(f"What are the {self.column.name} values?", step, listing, check)

    def _build_answer_step(self, text: str, check: SqlCheck) -> SolutionStep:
        return SolutionStep(self.question, Step(f"Answer: {text}", [], "reasoning"), text, check)


class LookUp(Query):
    kind = "look_up"

    def solve(self) -> tuple[list[SolutionStep], SolutionStep]:
        (row,), (name,), (value_step,) = self.rows, self.names, self._build_value_steps()
        answer = self._build_answer_step(
            value_step.result, SqlCheck(self._column_sql, self._build_where_clause(name))
        )
        if not self.key:
            return [value_step], answer
        step = Step(
            f"The {self.key.name} in row {row} is {name}.", self._cite_label(row), "retrieval"
        )
        row_step = SolutionStep(
            f"Which row has {name}?",
            step,
            str(row),
            SqlCheck("rowid", self._build_where_clause(name)),
        )
        return [row_step, value_step], answer


class Superlative(Query):
    kind = "superlative"

    def solve(self) -> tuple[list[SolutionStep], SolutionStep]:
        best = (max if self.selects_larger else min)(self._values, key=self._values.__getitem__)
        name, value = get_row_label(self.key, best), self.column.cells[best]
        step = Step(
            f"The {self.word} {self.column.name} is {value}, for {name}.",
            self._cite_label(best) + self._cite_values(best),
            "schema",
        )
        check = SqlCheck(f"{self._column_sql}, {self._key_sql}", self._order_clause)
        extreme_step = SolutionStep(f"Which is the {self.word}?", step, f"{value}, {name}", check)
        return [self._build_listing_step(), extreme_step], self._build_answer_step(
            name, replace(check, values=self._key_sql)
        )


class Count(Query):
    kind = "count"

    def solve(self) -> tuple[list[SolutionStep], SolutionStep]:
        if isinstance(bound := self.bound, str):
            rows = [row for row, cell in self.column.cells.items() if cell.casefold() == bound]
            condition = f"= {quote_string(self.word)}"
        else:
            rows = [
                r
                for r, v in self._values.items()
                if (v > bound if self.selects_larger else v < bound)
            ]
            condition = f"{'>' if self.selects_larger else '<'} {bound}"
        count = str(len(rows) + self.error)
        step = Step(
            f"The {self.column.name} is {self.word} in {count} of them.",
            self._cite_values(*rows),
            "schema",
        )
        check = SqlCheck("COUNT(*)", f"WHERE {self._column_sql} {condition}")
        count_step = SolutionStep(f"How many are {self.word}?", step, count, check)
        return [self._build_listing_step(), count_step], self._build_answer_step(count, check)


class Comparison(Query):
    kind = "comparison"

    def solve(self) -> tuple[list[SolutionStep], SolutionStep]:
        order = sorted(
            [0, 1], key=lambda index: self._values[self.rows[index]], reverse=self.selects_larger
        )
        winner, loser = (self.rows[index] for index in order)
        cells = self.column.cells
        step = Step(
            f"{cells[winner]} is {self.word} than {cells[loser]}.",
            self._cite_values(winner, loser),
            "reasoning",
        )
        code = (
            f"{self._values[winner]} {'>' if self.word == 'higher' else '<'} {self._values[loser]}"
        )
        comparison_step = SolutionStep(f"Which is {self.word}?", step, "", code)
        check = SqlCheck(
            self._key_sql, f"{self._build_where_clause(*self.names)} {self._order_clause}"
        )
        return [*self._build_value_steps(), comparison_step], self._build_answer_step(
            self.names[order[0]], check
        )


class Sum(Query):
    kind = "sum"

    def solve(self) -> tuple[list[SolutionStep], SolutionStep]:
        cells = [self.column.cells[row] for row in self.rows]
        first, second = (self._values[row] for row in self.rows)
        is_grouped = "," in "".join(cells) and self.column.typed.decimal_separator == "."
        total = format(first + second + self.error, ",f" if is_grouped else "f")
        step = Step(
            f"{cells[0]} plus {cells[1]} is {total}.", self._cite_values(*self.rows), "reasoning"
        )
        sum_step = SolutionStep(
            "What is their sum?", step, total, f"same({total!r}, {first} + {second})"
        )
        check = SqlCheck(f"SUM({self._column_sql})", self._build_where_clause(*self.names))
        return [*self._build_value_steps(), sum_step], self._build_answer_step(total, check)
