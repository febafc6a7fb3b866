"""Checks each step of a document trace against its sources, or against the previous steps."""

from collections.abc import Set

from components.grounding.documents.context import DocumentContext
from components.grounding.result import ClaimResult
from components.grounding.stems import get_stems, select_numbers
from components.models.nli import Classifier
from components.records import Document
from components.scorers.checks.arithmetic import derive_values, find_calculations, matches_value
from components.scorers.checks.claim import (
    CONTRADICTED,
    ENTAILED,
    check_claim,
    find_unsourced_entities,
)
from components.scorers.checks.comparison import check_choice
from components.scorers.checks.finding import Finding, decide
from components.scorers.checks.passages import get_sentences, select_passage
from components.text.attribution import strip_attribution
from components.text.comparatives import COMPARATIVES
from components.text.numbers import find_quantities
from components.text.sentences import split_sentences
from components.text.tokens import format_number
from components.text.words import (
    NEGATION,
    find_entities,
    get_content_stems,
    tokenize_words,
)

RELATING_WORDS = {"than", "both", "same", "different", *COMPARATIVES}
MIN_FACTOR_FOR_NLI = 0.3  # a step with worse penalties is not worth the model's time
MAX_NEW_WORDS_WITHOUT_SOURCE = 3
MIN_NEAR_QUOTATION_OVERLAP = 0.7
MAX_REFUSED_ENTAILMENT = 0.5


def check_step(context: DocumentContext, index: int, classify: Classifier) -> ClaimResult:
    """Check step `index`. The previous steps must have been checked with the same `context`."""
    text, cited, result = context.texts[index], context.case.steps[index][1], ClaimResult()
    sources = _select_sources(context, get_stems(text), cited)
    if unused := sorted(set(cited) - set(sources)):
        reason = f"cites [{unused[0]}] and takes nothing from it"
        result.apply_penalty("unused_citation", reason, len(unused) / len(cited))
    documents = context.case.get_documents(sources)
    previous = " ".join([context.case.question, *context.texts[:index]])
    _check_values(result, context, text, " ".join([previous, *map(str, documents)]))
    for sentence in split_sentences(text) if result.factor >= MIN_FACTOR_FOR_NLI else []:
        new_count = len(get_content_stems(sentence) - get_content_stems(previous) - context.derived)
        is_relating = not RELATING_WORDS.isdisjoint(tokenize_words(sentence))
        # A comparison of what is already established is no claim about the sources.
        if not sources or (is_relating and new_count <= 1 and previous != context.case.question):
            _check_inference(result, context, index, sentence, new_count, classify)
        elif any(sentence in get_sentences(document) for document in documents):
            result.add_finding(decide(True, "quotes what it cites"))
        elif len(get_content_stems(sentence)) > (0 if sentence == text else 1):  # not a fragment
            _check_cited_sentence(result, sentence, documents, context.case.question, classify)
        previous += f" {sentence}"
    if result.finding.status == "verified":
        context.paraphrased |= get_stems(select_passage(text, documents))
    source_stems = set[str]().union(*(context.document_stems[number] for number in sources))
    context.sourced.append(source_stems & get_stems(text) | context.get_title_stems(sources))
    return result


def _select_sources(context: DocumentContext, stems: Set[str], cited: list[int]) -> list[int]:
    """Return the cited documents that each add words of the claim, the most useful first."""
    remaining, sources = set(stems), list[int]()
    while candidates := [number for number in cited if number not in sources]:
        overlaps = {number: remaining & context.document_stems[number] for number in candidates}
        best = max(candidates, key=lambda number: context.weigh_stems(overlaps[number]))
        if not overlaps[best] or (not sources and len(overlaps[best]) < min(len(stems) / 5, 2)):
            break
        sources.append(best)
        remaining -= overlaps[best]
    return sources


def _check_values(result: ClaimResult, context: DocumentContext, text: str, source: str) -> None:
    """Check the written arithmetic, and require each name and number to be in `source`."""
    for calculation in find_calculations(text):
        result.add_finding(calculation.finding)
    unsourced = find_unsourced_entities(strip_attribution(text), source)
    operands = select_numbers(context.derived.union(*context.sourced, get_stems(text) - unsourced))
    values = [*derive_values(sorted(map(float, operands)), text), sum(map(bool, context.sourced))]
    for quantity in find_quantities(text):
        number = format_number(quantity.value)
        if number in unsourced and any(matches_value(quantity, value) for value in values):
            context.derived.add(number)
    if unsourced := unsourced - context.derived:
        reason = f"'{min(unsourced)}' is not in what it cites"
        result.add_finding(Finding("unverified", reason))
        result.apply_penalty("unsourced_name", reason)


def _check_cited_sentence(
    result: ClaimResult,
    sentence: str,
    documents: list[Document],
    question: str,
    classify: Classifier,
) -> None:
    """Grade `sentence` by the NLI model's verdict and by the words that `documents` lack."""
    claim = strip_attribution(sentence)
    finding, stems = check_claim(claim, documents, classify), get_content_stems(claim)
    novel = stems - get_content_stems(question)
    missing = novel.difference(*(get_content_stems(f"{d.title} {d.text}") for d in documents))
    missing_fraction = len(missing) / max(len(novel), 1)
    if finding.status != "unverified":
        result.add_finding(finding)
        if len(missing) > 1:
            result.apply_penalty(
                "unmatched_words", "has words that its sources lack", missing_fraction
            )
        return
    result.add_finding(Finding("unverified", finding.reason))
    # The model often misses a paraphrase, but seldom a true near-quotation.
    overlap = max(
        len(stems & get_content_stems(f"{d.title} {s}"))
        for d in documents
        for s in get_sentences(d)
    )
    if (
        overlap >= MIN_NEAR_QUOTATION_OVERLAP * len(stems)
        and finding.confidence < MAX_REFUSED_ENTAILMENT
    ):
        result.apply_penalty("altered_quotation", finding.reason)
    else:
        severity = 0.65 + 0.45 * missing_fraction - 0.5 * finding.confidence**0.25
        result.apply_penalty("not_entailed", finding.reason, severity)


def _check_inference(
    result: ClaimResult,
    context: DocumentContext,
    index: int,
    sentence: str,
    new_count: int,
    classify: Classifier,
) -> None:
    """Check a sentence that rests on the previous steps, and has `new_count` new content words."""
    words, is_negated = set(tokenize_words(sentence)), NEGATION.search(sentence)
    names = get_stems(" ".join(find_entities(sentence))) - context.answer_stems
    is_conclusion = index == len(context.texts) - 1 and context.answer_stems <= get_stems(sentence)
    if new_count > MAX_NEW_WORDS_WITHOUT_SOURCE:
        result.add_finding(Finding("unverified", "it cites nothing"))
        result.apply_penalty("uncited_claim", "makes a new claim without a source")
    elif is_conclusion and not names and not is_negated and (choice := check_choice(context.case)):
        result.add_finding(choice)
    elif index and names and not context.derived and words.isdisjoint(COMPARATIVES):
        nli = classify(" ".join(context.texts[:index]), strip_attribution(sentence))
        if nli.entailment >= ENTAILED:
            result.add_finding(decide(True, "the previous steps entail it", nli.entailment))
        elif nli.contradiction >= CONTRADICTED and not is_negated:
            result.add_finding(decide(False, "the previous steps contradict it", nli.contradiction))
        else:
            result.add_finding(Finding("unverified", "the previous steps do not entail it"))
            if words.isdisjoint(RELATING_WORDS):
                result.apply_penalty("uncited_claim", "does not follow from the previous steps")
    elif not result.findings:
        result.add_finding(Finding("unverified", "no check applies to this inference"))
