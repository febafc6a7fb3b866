"""Compares answers word by word, keeping what changes a value: signs, decimal points, lists."""

from collections import Counter
from collections.abc import Callable
from functools import cache
from typing import Any

from components.records import Answer, Example, format_answer, get_answer_items
from components.text.numbers import find_quantities
from components.text.tokens import Tokens, are_units_conflicting, format_number, tokenize

BOOLEAN_WORDS = dict.fromkeys(["entailed", "true", "yes", "supported"], True) | dict.fromkeys(
    ["refuted", "false", "no"], False
)


def parse_boolean(text: str) -> bool | None:
    """Return the truth value of `text`, or None unless it is only a yes or no word."""
    return BOOLEAN_WORDS.get(" ".join(tokenize(text)))


def get_accepted_answers(example: Example) -> list[Answer]:
    return [example.answer, *example.aliases]


def is_exact_match(prediction: Answer, example: Example) -> bool:
    return any(
        is_token_match(prediction, gold, tokenize) and not _find_unit_conflicts(prediction, gold)
        for gold in get_accepted_answers(example)
    )


def compute_answer_f1(prediction: Answer, example: Example) -> float:
    if is_exact_match(prediction, example):
        return 1.0
    return max(_compute_f1(prediction, gold) for gold in get_accepted_answers(example))


def compute_token_f1(predicted: Counter[Any], gold: Counter[Any]) -> float:
    overlap = (predicted & gold).total()
    return 2 * overlap / (predicted.total() + gold.total()) if overlap else 0.0


def _count_tokens(answer: Answer) -> Counter[str]:
    return Counter(token for item in get_answer_items(answer) for token in tokenize(item))


def _find_unit_conflicts(prediction: Answer, gold: Answer) -> Counter[str]:
    """Return the predicted numbers that `gold` has only in another currency, or as a percentage."""
    expected = find_quantities(format_answer(gold))
    conflicts: Counter[str] = Counter()
    for quantity in find_quantities(format_answer(prediction)):
        units = [other.unit for other in expected if other.value == quantity.value]
        if units and all(are_units_conflicting(quantity.unit, unit) for unit in units):
            conflicts[format_number(quantity.value)] += 1
    return conflicts


def _compute_f1(prediction: Answer, gold: Answer) -> float:
    conflicts = _find_unit_conflicts(prediction, gold)
    predicted = _count_tokens(prediction) - conflicts
    predicted[""] = conflicts.total()  # they match no gold token
    return compute_token_f1(predicted, _count_tokens(gold))


def is_token_match(prediction: Answer, gold: Answer, tokenizer: Callable[[str], Tokens]) -> bool:
    """Return whether the answers have the same tokens. The items of a list may be in any order."""
    predicted = tokenizer(format_answer(prediction))
    if isinstance(gold, str):
        return bool(predicted) and predicted == tokenizer(gold)
    items = tuple(sorted(map(tokenizer, gold)))

    # An item may contain commas, so the prediction is not split. Its tokens must be a
    # concatenation of all the items, each once, in any order.
    @cache
    def is_concatenation(position: int, remaining: tuple[Tokens, ...]) -> bool:
        if not remaining:
            return position == len(predicted)
        is_conjunction = predicted[position : position + 1] == ("and",)
        starts = [position, position + 1] if is_conjunction else [position]
        return any(
            is_concatenation(start + len(item), remaining[:i] + remaining[i + 1 :])
            for start in starts
            for i, item in enumerate(remaining)
            if predicted[start : start + len(item)] == item
        )

    predicted_items = tuple(sorted(map(tokenizer, get_answer_items(prediction))))
    return predicted_items == items or (len(items) <= 100 and is_concatenation(0, items))
