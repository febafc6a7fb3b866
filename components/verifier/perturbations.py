"""Verifier training data without an API: exact traces, perturbed copies, and reviews of both.

A perturbation changes the values that are read or computed, never the wording, so style does not
reveal the label. Later steps propagate the error. Every call in a review has been executed.
"""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from decimal import Decimal
from random import Random
from typing import Literal

from components.contract import PositiveInt, UserError
from components.records import Citation, Example
from components.tables.generation.traced.columns import describe_columns
from components.tables.generation.traced.queries import (
    Comparison,
    Count,
    LookUp,
    Query,
    SolutionStep,
    Sum,
    Superlative,
)
from components.tables.generation.traced.questions import sample_queries
from components.tables.sql.schema import quote_string
from components.teachers.teacher import Programmatic
from components.utils.hashing import compute_digest, create_rng
from components.verifier.review import Review, ToolCall, format_sub_table
from components.verifier.task import ReviewTask, build_review_task
from components.verifier.tools import ERROR, Tools

Perturbation = Literal["row", "column", "filter", "arithmetic", "topic"]
UNPERTURBED = "sound"


def perturb_row(query: Query, rng: Random) -> Query | None:
    column = query.column
    if len(column.cells) < 2:
        return None
    expected_row = rng.choice(query.rows or list(column.cells))
    actual_row = rng.choice([row for row in column.cells if row != expected_row])
    if isinstance(query, LookUp) and rng.random() < 0.5:
        return replace(query, rows=[actual_row])
    values = column.values and column.values | {expected_row: column.values[actual_row]}
    cells = column.cells | {expected_row: column.cells[actual_row]}
    return replace(query, column=replace(column, cells=cells, values=values))


def perturb_column(query: Query, rng: Random) -> Query | None:
    candidates = [
        column
        for column in describe_columns(query.table)
        if column not in (query.column, query.key)
        and column.is_filled
        and (column.values is None) == (query.column.values is None)
    ]
    if not candidates:
        return None
    return replace(query, column=replace(rng.choice(candidates), name=query.column.name))


def perturb_filter(query: Query, rng: Random) -> Query | None:
    if isinstance(query, Count) and isinstance(query.bound, str):
        return replace(query, bound=rng.choice(list(query.column.cells.values())).casefold())
    if isinstance(query, Count | Superlative):
        return replace(query, selects_larger=not query.selects_larger)
    return None


def perturb_arithmetic(query: Query, rng: Random) -> Query | None:
    if isinstance(query, Sum):
        return replace(query, error=Decimal(rng.choice([-10, -2, -1, 1, 2, 10])))
    if isinstance(query, Count):
        return replace(query, error=Decimal(rng.choice([-1, 1])))
    return (
        replace(query, selects_larger=not query.selects_larger)
        if isinstance(query, Comparison)
        else None
    )


def perturb_topic(query: Query, rng: Random) -> Query | None:
    """Return another query of the same type, whose steps are true but irrelevant."""
    return next((q for q in sample_queries(query.table, 5, rng) if type(q) is type(query)), None)


# Each function returns None if its perturbation does not apply to the query.
PERTURBATIONS: dict[Perturbation, Callable[[Query, Random], Query | None]] = {
    "row": perturb_row,
    "column": perturb_column,
    "filter": perturb_filter,
    "arithmetic": perturb_arithmetic,
    "topic": perturb_topic,
}


@dataclass(kw_only=True)
class PerturbationTeacher(Programmatic):
    """`slips` lists the perturbations. A task's `source` is the one in its step, or "sound"."""

    key_name = "Slips"
    version = 2

    tools: Tools
    slips: list[Perturbation]
    slips_per_question: PositiveInt = 1

    def __post_init__(self) -> None:
        if not self.slips or not self.tools.enabled:
            raise UserError(
                "Expected tools.enabled=true and at least one of `slips`; got "
                f"tools.enabled={self.tools.enabled}, slips={self.slips}."
            )

    def teach(self, examples: list[Example], dropped: Counter[str]) -> list[Example]:
        queries = self.generate_queries(examples, dropped)
        create_rng(self.seed, "order").shuffle(queries)
        return [task.to_example() for q in queries for task in self._build_tasks(q, dropped)]

    def _build_tasks(self, query: Query, dropped: Counter[str]) -> list[ReviewTask]:
        rng = create_rng(self.seed, query.table.id, query.question)
        if not (tasks := self._review_solution(query, query, UNPERTURBED)):
            dropped["check_fails"] += 1
            return []
        perturbed_count = 0
        for name in rng.sample(self.slips, len(self.slips)) * 2:  # two tries for each
            if perturbed_count == self.slips_per_question:
                break
            perturbed = PERTURBATIONS[name](query, rng)
            new_tasks = self._review_solution(query, perturbed, name) if perturbed else {}
            if new_tasks.keys() - tasks.keys():
                tasks = new_tasks | tasks
                perturbed_count += 1
        if not perturbed_count:
            dropped["no_slip"] += 1
        return rng.sample(list(tasks.values()), len(tasks))

    def _review_solution(
        self, query: Query, perturbed: Query, perturbation: str
    ) -> dict[str, ReviewTask]:
        """Return a task for each step of `perturbed`, by id.

        Return no tasks if a tool call fails, or if its result contradicts a step's known label.
        """
        example, tasks, steps = query.build_example("teacher"), {}, []
        for expected, actual in zip(_list_steps(query), _list_steps(perturbed), strict=True):
            steps.append(actual.step.text)
            review = self._review_step(query, expected, actual)
            is_unchanged = actual.step.text == expected.step.text
            # Arithmetic on perturbed numbers can be correct; any other changed step is incorrect.
            is_label_known = is_unchanged or not isinstance(actual.check, str)
            if review is None or (is_label_known and review.is_correct != is_unchanged):
                return {}
            id = f"{example.id}-{compute_digest(steps)[:8]}"
            source = UNPERTURBED if review.is_correct else perturbation
            tasks[id] = build_review_task(example, [*steps], id, review, source)
        return tasks

    def _review_step(
        self, query: Query, expected: SolutionStep, actual: SolutionStep
    ) -> Review | None:
        if isinstance(expected.check, str):
            call = ToolCall("Python", str(actual.check))
        else:
            select = f"SELECT same({quote_string(actual.result)}, {expected.check.values})"
            call = ToolCall("SQL", f"{select} FROM t {expected.check.clause}".strip())
        result = self.tools.run(query.table, call.language, call.code)
        if result.startswith(ERROR):
            return None
        kind, verdict = expected.step.kind or "reasoning", result.partition(",")[0]
        cells = _get_retrieved_cells(query, expected) if kind == "schema" else []
        return Review(
            kind,
            [replace(call, result=result)],
            f"It says {verdict}.",
            verdict in ("yes", "True"),
            format_sub_table(query.table, cells),
        )


def _list_steps(query: Query) -> list[SolutionStep]:
    steps, answer_step = query.solve()
    return [*steps, answer_step]


def _get_retrieved_cells(query: Query, step: SolutionStep) -> list[Citation]:
    if query.rows:
        return step.step.citations
    return [(row, query.column.index) for row in query.column.cells]
