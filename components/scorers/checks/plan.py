"""Check A: the steps work through the plan, from its first item to its last."""

import re

from components.models.nli import Classifier
from components.scorers.checks.comparison import is_choice
from components.scorers.checks.judge_input import JudgeInput
from components.scorers.checks.passages import select_passage
from components.scorers.checks.support import is_conclusion
from components.text.attribution import ENTITY_TYPE_NOUNS, strip_attribution
from components.text.words import (
    find_entities,
    get_content_stems,
    tokenize_words,
)

# Hypothesis templates and their thresholds. An unrelated step scores near 0 on the first.
HYPOTHESES = {"The text mentions {}.": 0.1, "We know {}.": 0.5}
# The NLI model is unreliable on a step with this many content words, so word overlap is used.
LONG_STEP = 8
# References to another step or to the sources, which a claim does not repeat.
REFERENCES = re.compile(
    r" (?:we )?(?:just|already|previously) \w+| in question"
    r"| (?:\w+ed|found) (?:above|earlier|before)"
    r"|(?: named| found| identified)? (?:in|from) (?:the \w+ step|step \d|the (?:doc|pass|sour)\w+)"
)
QUESTION_WORD = re.compile(r"\b(?:who|whom|whose|what|which|where|when|how|whether)\b", re.I)
NOUN_PHRASE = re.compile(r"\bthe\b(?! (?:doc|text|passage|source|entry))", re.IGNORECASE)
TIME_QUESTION = re.compile(
    r"(?:^|\b(?:out|know|establish|determine) )when\b|(?<!last )\b(?:year|date)\b"
)
LOCATION_QUESTION = re.compile(r"\bwhere\b|(?:place|town|city)\b")
COMBINING = re.compile(r"\b(?:compar|conclu|combin|decide|answer|sum\b|total\b|which is\b)", re.I)


def check_plan(case: JudgeInput, classify: Classifier) -> str | None:
    step_index = 0
    for number, item in enumerate(case.plan, 1):
        is_combining = 1 < number == len(case.plan) and (COMBINING.search(item) or is_choice(case))
        if is_combining and step_index < len(case.steps):
            return None  # the item needs no new fact, and an unmatched step remains
        remaining = range(step_index, len(case.steps))
        match_index = next(
            (index for index in remaining if _is_item_answered(case, index, item, classify)), None
        )
        if match_index is None:
            return f"no step answers item {number} of the plan in its turn"
        # A step that cites two documents may answer two items.
        step_index = match_index if len(case.steps[match_index][1]) > 1 else match_index + 1
    return None


def _is_item_answered(case: JudgeInput, step_index: int, item: str, classify: Classifier) -> bool:
    text, cited = case.steps[step_index]
    claim = strip_attribution(text)
    passage = select_passage(claim, case.get_documents(cited))
    topics, item_entities = _extract_topics(item), find_entities(REFERENCES.sub("", item))
    if len(item_entities - set(tokenize_words(f"{claim} {passage}"))) > len(item_entities) / 3:
        return False
    earlier = " ".join([case.question, *(text for text, _ in case.steps[:step_index])])
    new_entities = find_entities(claim) - item_entities - set(tokenize_words(earlier))
    if (
        is_conclusion(case, step_index)
        or not get_content_stems(claim)
        or not _has_answer_type(item.lower(), claim, new_entities)
    ):
        return False
    if not (
        item_stems := get_content_stems(item)
    ):  # as in "Answer the question", which plans nothing
        return False
    overlap = item_stems & get_content_stems(f"{claim} {passage}")
    if len(get_content_stems(claim)) >= LONG_STEP and 3 * len(overlap) >= len(item_stems):
        return True
    if overlap - get_content_stems(" ".join([*item_entities, ENTITY_TYPE_NOUNS])):
        return True  # the step uses the item's word for the relation
    return any(
        classify(premise, template.format(topic)).entailment >= threshold
        for template, threshold in HYPOTHESES.items()
        for topic in topics
        for premise in filter(None, (claim, passage))
    )


def _has_answer_type(item: str, claim: str, new_entities: set[str]) -> bool:
    """Check the answer type, since the NLI model confuses a birth year with a birthplace."""
    if TIME_QUESTION.search(item):
        return bool(re.search(r"\d", claim))
    return not (
        LOCATION_QUESTION.search(item) and new_entities and all(map(str.isdigit, new_entities))
    )


def _extract_topics(item: str) -> list[str]:
    """Return candidate topics of `item`, such as "who built it" for "Find out who built it"."""
    item = REFERENCES.sub("", re.sub(r"#\d+", "it", item)).rstrip("?. ")
    question_word = QUESTION_WORD.search(item)
    noun_phrase = NOUN_PHRASE.search(item, 0, question_word.start() if question_word else len(item))
    starts = [match.start() for match in (question_word, noun_phrase) if match]
    clauses = [item[start].lower() + item[start + 1 :] for start in starts] or [item]
    # As in "note its director" or "look for a birthplace".
    attributes = re.findall(r"(?:\b(?:its|his|her|their|for an?)|'s) ([a-z]+)\b", item)
    return list(dict.fromkeys([*clauses, *(f"their {word}" for word in attributes[-1:])]))
