"""Checks that the claims of a document trace cover the question and connect to it."""

import re
from collections import defaultdict

from components.grounding.documents.context import DocumentContext
from components.grounding.result import Subscore
from components.grounding.stems import get_stems
from components.text.words import find_entities

FULL_NAME_COVERAGE = 0.9
FULL_WORD_COVERAGE = 0.65


def check_relevance(result: Subscore, context: DocumentContext) -> None:
    # A paraphrase covers the words of the sentence that it paraphrases.
    claimed = set[str]().union(*context.sourced, context.paraphrased)
    words = set(context.question_stems & context.frequencies.keys())
    entities = (name for name in find_entities(context.case.question) if len(name) > 1)
    names = words & set[str]().union(*map(get_stems, entities))
    for stems, full_coverage in (names, FULL_NAME_COVERAGE), (words, FULL_WORD_COVERAGE):
        if stems:
            coverage = context.weigh_stems(stems & claimed) / context.weigh_stems(stems)
            reason = "says too little of what the question names"
            result.apply_penalty("question_not_covered", reason, 1 - coverage / full_coverage)
    if context.is_title_list(context.answer_stems):
        result.apply_penalty("no_claim", "lists titles, and claims nothing about them")
    result.apply_penalty(
        "disconnected_step",
        "has steps that connect to nothing in the question",
        count=_count_disconnected_steps(context, names or words),
    )
    result.apply_penalty(
        "redundant_document",
        "cites documents that the question does not need",
        count=_count_redundant_documents(context),
    )


def _count_disconnected_steps(context: DocumentContext, start: set[str]) -> int:
    """Count the claims that no chain of shared stems links to `start`."""
    reached, remaining = set(start), list(filter(None, context.sourced))

    def is_linked(overlap: set[str]) -> bool:
        """One stem is enough unless all of several documents have it."""
        common_count = max(len(context.document_stems), 3)
        return len(overlap) > 1 or any(context.frequencies[s] < common_count for s in overlap)

    while linked := [stems for stems in remaining if is_linked(stems & reached)]:
        reached.update(*linked)
        remaining = [stems for stems in remaining if stems not in linked]
    return len(remaining)


def _count_redundant_documents(context: DocumentContext) -> int:
    """Count the cited documents that nothing names and that add no word of question or answer."""
    taken: defaultdict[int, set[str]] = defaultdict(set)
    for (_, cited), stems in zip(context.case.steps, context.sourced, strict=True):
        for number in cited:
            taken[number] |= stems & context.document_stems[number]
    targets, count = context.question_stems | context.answer_stems, 0
    for number in sorted(taken, key=lambda number: context.weigh_stems(taken[number] & targets)):
        others = set[str]().union(*(stems for n, stems in taken.items() if n != number))
        title = get_stems(re.sub(r"\(.*", "", context.case.sources[number].title))
        named = others - context.get_title_stems(taken.keys() - {number}) | context.question_stems
        if not title <= named and not taken[number] & targets - others:
            count += 1
            del taken[number]
    return count
