"""Decides a choice between two options from the years or amounts that the steps state."""

import re
from decimal import Decimal

from components.scorers.checks.finding import Finding, decide
from components.scorers.checks.judge_input import JudgeInput
from components.text.comparatives import COMPARATIVES, Comparative
from components.text.numbers import YEAR, find_quantities
from components.text.words import contains_phrase, find_entities, tokenize_words

CLAUSE_BOUNDARY = re.compile(r"; |,? (?:while|whereas|but) |, and ")
DEATH = re.compile(r"(?i)\b(?:die|died|death|passed away)\b")
LIFE_QUESTION = re.compile(
    r"(?i)\b(?:born|die|died|death)\b|\bwho(?:se)?\b.* (?:old|young)e(?:r|st)\b"
)
LIFE_DATES = re.compile(r"(?i)\b(?:born|birth\w*|died|death|lived)\b|\([^()]*\d{4} ?[-–—]")


def is_choice(case: JudgeInput) -> bool:
    """Return whether the question offers options, of which the answer is one."""
    has_options = re.search(r"(?i)\bor\b|\b(?:between|of) .+ and ", case.question)
    return bool(has_options) and contains_phrase(case.question, case.answer)


def check_choice(case: JudgeInput) -> Finding | None:
    """Return None unless the question compares its options and the steps give a value for each."""
    # Capitalized words are skipped, since a title may contain "First" or "Last".
    words = re.findall(r"\b[a-z]+\b", case.question)
    comparatives = [COMPARATIVES[word] for word in words if word in COMPARATIVES]
    # "More recently" is about time, and "the most" alone is about amounts.
    comparatives = [c for c in comparatives if c.dimension in ("time", "age")] or comparatives
    if not is_choice(case) or len({(c.dimension, c.sign) for c in comparatives}) != 1:
        return None
    comparative = comparatives[0]
    if comparative.dimension not in ("time", "age", "amount"):
        return None
    chosen, other = (
        _extract_value(clauses, comparative, case.question) for clauses in _group_clauses(case)
    )
    if chosen is None or other is None or chosen == other:
        return None
    sign = -comparative.sign if comparative.dimension == "age" else comparative.sign
    if sign * (chosen - other) > 0:
        return decide(True, f"the steps give {chosen} for it and {other} for the other option")
    return decide(False, f"the steps point to the other option: {other} against {chosen}")


def _group_clauses(case: JudgeInput) -> tuple[list[str], list[str]]:
    """Return the clauses about the answer, and those about the other option.

    A clause also links its entities to its option, so that a film leads to its director.
    """
    answer_names = set(tokenize_words(case.answer)) & find_entities(f" {case.question}")
    names = [answer_names, find_entities(case.question) - answer_names]
    groups: tuple[list[str], list[str]] = [], []
    for text, cited in case.steps:
        titles = " ".join(document.title for document in case.get_documents(cited))
        for clause in CLAUSE_BOUNDARY.split(text):
            if " than " in clause or not cited:
                continue
            for source in (clause, titles):  # the title resolves a pronoun
                tokens = set(tokenize_words(source))
                counts = [
                    len(tokens & (names[i] - names[1 - i])) / len(names[i] or [0]) for i in (0, 1)
                ]
                if counts[0] != counts[1]:
                    side = counts.index(max(counts))
                    groups[side].append(clause)
                    new_names = {name for name in find_entities(f" {clause}") if name.isalpha()}
                    names[side] |= new_names - names[1 - side]
                    break
    return groups


def _extract_value(clauses: list[str], comparative: Comparative, question: str) -> Decimal | None:
    """Return the compared value from the last of `clauses` that has a number of the right type."""
    given = {quantity.value for quantity in find_quantities(question)}
    for clause in reversed(clauses):
        values = [
            quantity.value
            for quantity in find_quantities(clause)
            if quantity.value not in given and not quantity.is_ordinal
            if bool(YEAR.fullmatch(clause[quantity.start : quantity.end]))
            == (comparative.dimension != "amount")
        ]
        if values and comparative.dimension != "amount" and LIFE_QUESTION.search(question):
            if not LIFE_DATES.search(clause):
                return None  # such as the year of the person's film
            return max(values[:2]) if DEATH.search(question) else values[0]
        if values:
            return values[0] if len(values) == 1 else None
    return None
