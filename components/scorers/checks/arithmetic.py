"""Checks the equations and comparisons that a claim writes out, such as "12 plus 7 is 19"."""

import ast
import operator
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations, pairwise

from components.scorers.checks.finding import Finding, decide
from components.text.comparatives import COMPARATIVES
from components.text.numbers import Quantity, find_quantities

OPERATOR_WORDS = {"plus": "+", "minus": "-", "times": "*", "divided by": "/"}
OPERATOR_WORDS |= {"−": "-", "–": "-", "×": "*", "x": "*", "÷": "/"}
# A hyphen without spaces is part of a score or a range, as in 67-66=133.
_OPERATOR = rf"(?: ?[+*/×÷] ?| (?:-|{'|'.join(OPERATOR_WORDS)}) )"
OPERATOR_GAP = re.compile(rf"(\)*)({_OPERATOR})(\(*)")
EQUALS_GAP = re.compile(r"(\)*)(?: ?[=≈] ?| (?:is|equals|makes|gives) )")
COMPARISON_GAP = re.compile(r",? (?:which )?(?:is|was) (not )?(\w+)(?: than)? | ?([<>]) ?")
LABEL = re.compile(r" \([^\W\d][^()\d]*\)")  # as in "12 (Bay City) + 7 (Elm Town)"
BINARY_OPERATORS = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
}
OPERATION_CUES = {
    "sum": r"\+|\b(total\w*|sum|plus|add\w*|combined|together|altogether)\b",
    "difference": r"\b(minus|diff\w+|margin|gap|by|than|more|less|fewer|apart|"
    r"span\w*|years|days)\b",
    "mean": r"\b(averag\w+|mean)\b",
    "ratio": r"\b(ratio|times|per|percent\w*|share)\b",
}
MAX_OPERANDS = 200
MAX_PAIRED_VALUES = 6  # the pairs of more values would produce almost any number


@dataclass(frozen=True)
class Calculation:
    """An equation, or a comparison if `result` is None."""

    text: str
    operands: list[Quantity]
    result: Quantity | None
    is_true: bool

    @property
    def finding(self) -> Finding:
        return decide(self.is_true, f"'{self.text}' is {'true' if self.is_true else 'false'}")


def matches_value(written: Quantity, value: float, may_round: bool = False) -> bool:
    """Return whether `value` rounds to `written`. An integer is exact unless `may_round` is set."""
    is_exact = written.precision == 1 and not may_round
    tolerance = 1e-6 if is_exact else 0.51 * float(written.precision)
    return abs(value - float(written.value)) <= tolerance


def derive_values(values: Sequence[float], text: str) -> Iterator[float]:
    """Yield the results of the operations that `text` names, on all `values` or on two of them."""
    operations = {name for name, cue in OPERATION_CUES.items() if re.search(cue, text, re.I)}
    if len(values) > 1 and "sum" in operations:
        yield sum(values)
    if len(values) > 1 and "mean" in operations:
        yield sum(values) / len(values)
    for a, b in combinations(values if len(values) <= MAX_PAIRED_VALUES else [], 2):
        if "sum" in operations:
            yield a + b
        if "difference" in operations:
            yield abs(a - b)
        if "ratio" in operations and a and b:
            yield from (a / b, b / a, 100 * a / b, 100 * b / a)


def find_calculations(text: str) -> Iterator[Calculation]:
    text = LABEL.sub("", text)
    quantities = find_quantities(text)
    first = 0  # the index of the first operand of the current expression
    for index, (left, right) in enumerate(pairwise(quantities), 1):
        gap = text[left.end : right.start]
        if OPERATOR_GAP.fullmatch(gap):
            continue
        operands, first = quantities[first:index], index
        if _is_fragment(text, operands[0].start, right.end) or len(operands) > MAX_OPERANDS:
            continue
        span = text[operands[0].start : right.end]
        if len(operands) > 1 and EQUALS_GAP.fullmatch(gap):
            if (is_true := _check_equation(text, operands, right)) is not None:
                yield Calculation(span, operands, right, is_true)
        elif len(operands) == 1 and (is_true := _check_comparison(left, gap, right)) is not None:
            yield Calculation(span, [left, right], None, is_true)


def _is_fragment(text: str, start: int, end: int) -> bool:
    """Return whether `text[start:end]` is part of a longer expression, a time or a score."""
    return bool(
        re.search(rf"(?:{_OPERATOR}|\d[:/–-])\(*$", text[max(start - 16, 0) : start])
        or re.match(rf"\)*(?:{_OPERATOR}|[:–-])\(*\d", text[end : end + 16])
    )


def _check_comparison(left: Quantity, gap: str, right: Quantity) -> bool | None:
    match = COMPARISON_GAP.fullmatch(gap)
    comparative = COMPARATIVES.get(match[2] or match[3]) if match else None
    if not match or not comparative or comparative.is_superlative or left.is_ordinal:
        return None
    if comparative.dimension not in ("amount", "position", "time"):
        return None
    if left.unit and right.unit and left.unit != right.unit:
        return None
    return (comparative.sign * (left.value - right.value) > 0) != bool(match[1])


def _check_equation(text: str, operands: list[Quantity], result: Quantity) -> bool | None:
    source = str(float(operands[0].value))
    for left, right in pairwise(operands):
        match = OPERATOR_GAP.fullmatch(text, left.end, right.start)
        assert match
        symbol = OPERATOR_WORDS.get(match[2].strip(), match[2])
        source += f"{match[1]}{symbol}{match[3]}{float(right.value)}"
    source += ")" * text.count(")", operands[-1].end, result.start)
    source = "(" * (source.count(")") - source.count("(")) + source
    try:
        value = _evaluate(ast.parse(source, mode="eval").body)
    except (SyntaxError, ZeroDivisionError, KeyError, RecursionError):
        return None
    if "/" in source:
        return any(matches_value(result, v, may_round=True) for v in (value, 100 * value))
    return matches_value(result, value)


def _evaluate(node: ast.expr) -> float:
    if isinstance(node, ast.BinOp):
        return BINARY_OPERATORS[type(node.op)](_evaluate(node.left), _evaluate(node.right))
    if isinstance(node, ast.UnaryOp):
        return -_evaluate(node.operand)
    if isinstance(node, ast.Constant) and isinstance(node.value, float):
        return node.value
    raise SyntaxError
