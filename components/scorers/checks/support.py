"""Check D: each claim is supported by what it cites."""

from components.models.nli import Classifier
from components.scorers.checks.claim import ENTAILED, check_claim, find_unsourced_entities
from components.scorers.checks.comparison import is_choice
from components.scorers.checks.judge_input import JudgeInput
from components.text.attribution import strip_attribution
from components.text.words import (
    contains_phrase,
    find_entities,
    get_content_stems,
    tokenize_words,
)

MAX_NEW_WORDS_IN_CONCLUSION = 3


def check_support(case: JudgeInput, classify: Classifier) -> str | None:
    """Return the first violation of check D, or None."""
    for index, (text, cited) in enumerate(case.steps):
        previous = " ".join(claim for claim, _ in case.steps[:index])
        documents, claim = case.get_documents(cited), strip_attribution(text)
        source = " ".join([case.question, previous, *map(str, documents)])
        if unsourced := find_unsourced_entities(claim, source):
            return f"step {index + 1} has '{min(unsourced)}', which is not in what it cites"
        if cited:
            finding = check_claim(claim, documents, classify)
            if finding.status != "verified":
                return f"step {index + 1} is not supported: {finding.reason}"
        elif not (
            not get_content_stems(text)
            or is_conclusion(case, index)  # check C decides whether it follows
            or (previous and classify(previous, claim).entailment >= ENTAILED)
        ):
            return f"step {index + 1} is not supported by a citation or the steps before it"
    return None


def is_conclusion(case: JudgeInput, index: int) -> bool:
    """Return whether step `index` is last, cites nothing, and states little but the answer."""
    text, cited = case.steps[index]
    if cited or not 0 < index == len(case.steps) - 1 or not contains_phrase(text, case.answer):
        return False
    if find_entities(text) - set(tokenize_words(case.answer)) and not is_choice(case):
        return False  # relating the answer to another entity is a claim
    context = " ".join([case.question, case.answer, *(claim for claim, _ in case.steps[:index])])
    return len(get_content_stems(text) - get_content_stems(context)) <= MAX_NEW_WORDS_IN_CONCLUSION
