"""The official metrics of TableBench and MMQA. Both compare answers item by item."""

import re
from collections import Counter
from dataclasses import dataclass
from decimal import Decimal

from components.records import Answer, Example, Trace, format_answer
from components.scorers.answer import format_comparison
from components.scorers.benchmark import BenchmarkScorer, compute_rouge
from components.scorers.official_tokens import tokenize
from components.scorers.scorer import Score
from components.text.answer_match import compute_token_f1, get_accepted_answers, is_token_match

# A comma between groups of digits is part of the number.
SEPARATOR = re.compile(r"[;\n]|,(?!\d{3}\b)|(?<!\d),")
NUMBER = re.compile(r"-?\d{1,20}(\.\d{1,20})?")
TOLERANT_SUBTYPES = ("CorrelationAnalysis", "TrendForecasting", "StatisticalAnalysis")


def _split_items(answer: Answer) -> list[str]:
    return [item for item in SEPARATOR.split(format_answer(answer)) if item.strip()]


def _parse_decimal(item: str) -> Decimal | None:
    return Decimal(text) if NUMBER.fullmatch(text := " ".join(tokenize(item))) else None


class TableBenchScore(BenchmarkScorer):
    """The fraction of items that match by position, or ROUGE-L for the analyses that are prose."""

    version = 1

    def score(self, example: Example, trace: Trace) -> Score:
        subtype = example.metadata.get("subtype")
        reason = format_comparison(example, trace)
        if example.source.endswith("_da") and subtype not in (*TOLERANT_SUBTYPES, "ImpactAnalysis"):
            texts = format_answer(example.answer), format_answer(trace.answer)
            return Score(compute_rouge("rougeL", *texts).fmeasure, f"ROUGE-L: {reason}")
        gold, predicted = _split_items(example.answer), _split_items(trace.answer)
        if len(predicted) < len(gold):
            predicted = re.split(r",? and |[,;\n]", format_answer(trace.answer))
        correct_count = sum(
            _is_item_match(expected, actual, subtype in TOLERANT_SUBTYPES)
            for expected, actual in zip(gold, predicted, strict=False)
        )
        return Score(
            correct_count / max(len(gold), len(predicted), 1), reason
        )  # extra items lower it


def _is_item_match(gold: str, predicted: str, is_tolerant: bool) -> bool:
    expected, actual = _parse_decimal(gold), _parse_decimal(predicted)
    if expected is None or actual is None:
        return tokenize(gold) == tokenize(predicted)
    if is_tolerant:
        return abs(actual - expected) <= abs(expected) / 10
    # A decimal is right if it rounds to the gold one. A whole number has to be exact.
    if decimals := re.search(r"\.(\d+)", gold):
        return abs(actual - expected) <= Decimal(5).scaleb(-len(decimals[1]) - 1)
    return actual == expected


@dataclass
class MmqaMatch(BenchmarkScorer):
    """1 for the same items in any order. With `partial`, the F1 of the items."""

    version = 1

    partial: bool

    def score(self, example: Example, trace: Trace) -> Score:
        predicted, gold = (
            Counter(map(tokenize, _split_items(a))) for a in (trace.answer, example.answer)
        )
        accepted = get_accepted_answers(example)
        is_exact = any(is_token_match(trace.answer, answer, tokenize) for answer in accepted)
        overlap = 1.0 if is_exact else compute_token_f1(predicted, gold)
        return Score(overlap if self.partial else overlap == 1, format_comparison(example, trace))
