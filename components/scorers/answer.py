"""Scorers for the output format and for answer correctness."""

from collections.abc import Sequence

from components.records import Example, Trace, format_answer
from components.scorers.scorer import ParsedOutput, Score, Scorer
from components.text.answer_match import compute_answer_f1, is_exact_match


def format_comparison(example: Example, trace: Trace) -> str:
    return f"answered '{format_answer(trace.answer)}' for '{format_answer(example.answer)}'"


class Format(Scorer):
    version = 1
    reads_unparsed = True

    def __call__(self, outputs: Sequence[ParsedOutput]) -> list[Score]:
        return [Score(output.error is None, output.error or "parses") for output in outputs]


class ExactMatch(Scorer):
    version = 2

    def score(self, example: Example, trace: Trace) -> Score:
        return Score(is_exact_match(trace.answer, example), format_comparison(example, trace))


class TokenF1(Scorer):
    version = 2

    def score(self, example: Example, trace: Trace) -> Score:
        return Score(compute_answer_f1(trace.answer, example), format_comparison(example, trace))
