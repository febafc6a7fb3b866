"""The three terms of the verifier's reward."""

import math
import re
from collections.abc import Sequence

from components.records import Example, Trace
from components.scorers.scorer import ParsedOutput, Score, Scorer
from components.tables.sql.database import get_database
from components.text.answer_match import parse_boolean
from components.text.tokens import tokenize
from components.verifier.review import ToolCall, parse_review
from components.verifier.task import ReviewTask
from components.verifier.tools import ERROR, NO_OUTPUT, NO_ROWS

MIN_PROBABILITY = 0.001  # a floor, so that one confident error cannot outweigh its whole group
PYTHON_TABLE_ACCESS = re.compile(r"\b(in |len\()(rows|tables)\b|\b(rows|tables)\[")
COMPUTATION = re.compile(r"[-+*/<>=]|\b(sum|min|max|len|sorted)\(")


class LabelMatch(Scorer):
    version = 1

    def score(self, example: Example, trace: Trace) -> Score:
        return Score(trace.answer == example.answer, f"{trace.answer} for {example.answer}")


class Calibration(Scorer):
    """The log-probability of the true label. An output that does not parse gets the minimum."""

    version = 1
    reads_unparsed = True

    def __call__(self, outputs: Sequence[ParsedOutput]) -> list[Score]:
        return [
            Score(math.log(max(p, MIN_PROBABILITY)), f"the true label had probability {p:.3f}")
            for p in map(_get_true_label_probability, outputs)
        ]


def _get_true_label_probability(output: ParsedOutput) -> float:
    if output.error:
        return 0.0
    probability = 1.0 if output.confidence is None else output.confidence
    return probability if output.trace.answer == output.example.answer else 1 - probability


class ToolSupport(Scorer):
    """1 if a relevant call ran, the conclusion quotes its result, and the label is correct."""

    version = 1

    def __call__(self, outputs: Sequence[ParsedOutput]) -> list[Score]:
        return [
            Score(violation is None, violation or "the label rests on a result")
            for violation in map(_check_tool_support, outputs)
        ]


def _check_tool_support(output: ParsedOutput) -> str | None:
    """Return the first condition of `ToolSupport` that `output` violates, or None."""
    review, task = parse_review(output.output), ReviewTask.from_example(output.example)
    successful_calls = [call for call in review.calls if not call.result.startswith(ERROR)]
    if not successful_calls:
        return "no call ran"
    relevant_calls = [
        call
        for call in successful_calls
        if call.result not in (NO_ROWS, NO_OUTPUT)
        and (_reads_table(call, task) or _computes_on_step(call, task))
    ]
    if not relevant_calls:
        return "no call reads the table or works on the step's numbers"
    conclusion_tokens = set(tokenize(review.conclusion))
    quoted_calls = [call for call in relevant_calls if conclusion_tokens & {*tokenize(call.result)}]
    if not quoted_calls:
        return "the conclusion quotes no result"
    if parse_boolean(quoted_calls[-1].result.partition(",")[0]) == (not review.is_correct):
        return "the label goes against the result"
    return None if output.trace.answer == task.answer else "the label is wrong"


def _reads_table(call: ToolCall, task: ReviewTask) -> bool:
    if call.language == "Python":
        return bool(PYTHON_TABLE_ACCESS.search(call.code))
    names = [c.name for table in get_database(task.evidence).tables for c in table.columns] + [
        "rowid",
        "*",
    ]
    column_pattern = "|".join(rf"(?<!\w){re.escape(name.casefold())}(?!\w)" for name in names)
    code = re.sub(r"'[^']*'", "", call.code).casefold()  # without string literals
    return bool(re.search(r"\bfrom\b", code) and re.search(column_pattern, code))


def _computes_on_step(call: ToolCall, task: ReviewTask) -> bool:
    shared_tokens = set(tokenize(task.steps_under_review[-1])) & set(tokenize(call.code))
    return any(token[-1].isdigit() for token in shared_tokens) and bool(
        COMPUTATION.search(call.code)
    )
