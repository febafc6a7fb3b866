"""Check C: the answer follows from the steps."""

import re

from components.models.nli import Classifier, NliResult
from components.scorers.checks.claim import ENTAILED
from components.scorers.checks.comparison import check_choice, is_choice
from components.scorers.checks.judge_input import JudgeInput
from components.scorers.checks.passages import get_sentences, select_passage
from components.text.answer_match import parse_boolean
from components.text.numbers import find_quantities, parse_quantity
from components.text.tokens import tokenize
from components.text.words import (
    NEGATION,
    STOP_WORDS,
    contains_phrase,
    find_entities,
    get_content_stems,
    tokenize_words,
)

COMPUTED_QUESTION = re.compile(r"(?i)\b(?:how (?:many|much|long|old)|total|sum|difference)\b")
NUMERIC_QUESTION = re.compile(r"(?i)\b(?:how many|(?:what|which) year)\b|^when (?:was|did|were)\b")
NAME_QUESTION = re.compile(r"(?i)^(?:where|who)\b")


def check_answer(case: JudgeInput, classify: Classifier) -> str | None:
    """Return the first violation of check C, or None."""
    claims = [claim for claim, _ in case.steps]
    sources = [case.documents[number] for _, cited in case.steps for number in cited]
    entities = find_entities(case.question)
    if 2 * len(entities - set(tokenize_words(" ".join(claims + sources)))) > len(entities):
        return "the steps are not about what the question names"
    if (verdict := parse_boolean(case.answer)) is not None:
        is_entailed = classify_question(case, classify).entailment >= ENTAILED
        return None if is_entailed == verdict else "the steps say otherwise"
    if is_choice(case):
        return None if _is_chosen(case, claims) else "the steps point to the other option"
    is_computed = COMPUTED_QUESTION.search(case.question)
    if contains_phrase(case.question, case.answer) and not is_computed:
        return "the answer only repeats the question"
    indices = [index for index, claim in enumerate(claims) if _states_answer(claim, case.answer)]
    if not indices:
        return "no step arrives at the answer"
    if not any(case.steps[index][1] for index in indices) and not is_computed:
        return "the answer appears only in a step that cites nothing"
    if not case.steps[-1][1] and find_entities(claims[-1]) and indices[-1] < len(claims) - 1:
        return "the last step concludes something else"
    # In a chain of facts the answer is the last entity found, not an intermediate one.
    known = set(tokenize_words(" ".join([case.question, *claims[: indices[0] + 1]])))
    if later_entities := set().union(*map(find_entities, claims[indices[0] + 1 :])) - known:
        return f"the steps go on from the answer to '{min(later_entities)}'"
    return find_missing_hop(case)


def classify_question(case: JudgeInput, classify: Classifier) -> NliResult:
    """Classify a yes/no question as a statement. Uncited steps, such as "so yes", are left out."""
    premise = " ".join(claim for claim, cited in case.steps if cited)
    return classify(premise, f"{case.question.removeprefix('Verify:').strip(' ?')}.")


def find_missing_hop(case: JudgeInput) -> str | None:
    """Describe why the answer is an intermediate entity of the chain, or return None.

    It is one if its type does not fit the question, or if an uncited document is about it and
    contains words of the question that no step accounts for.
    """
    if NUMERIC_QUESTION.search(case.question) and not find_quantities(case.answer):
        if find_entities(f" {case.answer}") and len(tokenize(case.answer)) > 1:
            return "the question asks for a number or a date, and the answer is a name"
    elif NAME_QUESTION.search(case.question) and parse_quantity(case.answer):
        return "the question asks for a place or a person, and the answer is a number"
    uncovered = get_content_stems(case.question) - get_content_stems(join_claims_and_passages(case))
    uncited = [n for n in case.documents if all(n not in cited for _, cited in case.steps)]
    answer = tokenize(case.answer)
    for number, document in zip(uncited, case.get_documents(uncited), strict=True):
        subject = tokenize(document.title or get_sentences(document)[0])[: len(answer)]
        is_named = subject == answer and (
            len(answer) > 1 or not tokenize(document.title.partition(" (")[0])[1:]
        )
        if is_named and uncovered & get_content_stems(document.text):
            return f"the steps stop a hop early: [{number}] continues from the answer"
    return None


def join_claims_and_passages(case: JudgeInput) -> str:
    """Return each claim followed by the cited sentences that it is closest to."""
    return " ".join(
        f"{claim} {select_passage(claim, case.get_documents(cited))}" for claim, cited in case.steps
    )


def _states_answer(claim: str, answer: str) -> bool:
    """Return whether `claim` contains the words of `answer`, outside a negated clause."""
    tokens = set(tokenize(re.sub(r"['’]s\b", "", answer)))
    negated = NEGATION.split(claim, maxsplit=1)[1:]
    if negated and contains_phrase(re.split(r"[,;]|\bbut\b", negated[0])[0], answer):
        return False
    return bool(tokens - STOP_WORDS) and tokens <= set(tokenize_words(claim))


def _is_chosen(case: JudgeInput, claims: list[str]) -> bool:
    """Decide by the compared values if the steps give them, else by the last step's subject."""
    if finding := check_choice(case):
        return finding.status == "verified"
    options, tokens = find_entities(case.question), tokenize_words(claims[-1])
    if subject := next((token for token in tokens if token in options), None):
        return subject in tokenize_words(case.answer)
    # The last step compares numbers, as in "52 is higher than 41".
    number = next((token for token in tokens if token[0].isdigit()), "")
    return any(contains_phrase(c, number) and contains_phrase(c, case.answer) for c in claims[:-1])
