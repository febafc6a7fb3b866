"""Checks one sentence against the documents that it cites."""

import re

from components.models.nli import Classifier
from components.records import Document
from components.scorers.checks.arithmetic import matches_value
from components.scorers.checks.finding import Finding
from components.scorers.checks.passages import MAX_PASSAGE_SENTENCES, get_sentences, select_passage
from components.text.attribution import SOURCE_SUBJECT
from components.text.numbers import find_quantities
from components.text.sentences import split_sentences
from components.text.tokens import are_units_conflicting, tokenize
from components.text.words import (
    NEGATION,
    find_entities,
    get_content_stems,
    stem_word,
    tokenize_words,
)

ENTAILED = 0.5
CONTRADICTED = 0.8
MIN_QUOTATION_TOKENS = 4
MIN_EMBEDDED_FRACTION = 0.75
# After these words, a sentence reports a statement without asserting it.
NON_FACTIVE = re.compile(
    r"(?i)\b(?:(?:wrongly|falsely|mistakenly|erroneously|incorrectly) \w+|den(?:y|ie[sd]|ying)"
    r"|alleged(?:ly)?|alleges|rumou?r(?:s|ed)?|purported(?:ly)?|supposedly|whether|pretended"
    r"|(?:claim(?:s|ed)?|myth|misconception|hoax|speculat\w+|disputed?|doubts?|"
    r"untrue|false) that)\b"
)
# These words retract the statement that precedes them.
RETRACTION = re.compile(
    r"(?i)\b(?:is|was|are|were|proved|turned out)(?: later| to be)* "
    r"(?:false|untrue|unfounded|denied|retracted|disproved|debunked|a (?:hoax|myth))\b"
)
EMBEDDING = re.compile(r"(?i)\b(?:if|unless|that|would|could|may|might)\b")


def check_claim(claim: str, documents: list[Document], classify: Classifier) -> Finding:
    """Apply the rules on numbers, reported speech and quotations, then the NLI model.

    The confidence of a finding by the model is the probability of its label, or of entailment if
    the claim is unverified.
    """
    passage = select_passage(claim, documents)
    if conflict := _find_quantity_conflict(claim, passage):
        return Finding("contradicted", conflict)
    sentences = [sentence for document in documents for sentence in get_sentences(document)]
    if any(_is_quotation(claim, sentence) for sentence in sentences):
        return Finding("verified", "quotes what it cites")
    if marker := _find_non_factive_marker(claim, sentences):
        return Finding("unverified", f"what it cites reports this, with '{marker}'", 0.0)
    premises = [passage]
    if len(split_sentences(passage)) == 1:  # a neighbouring sentence may resolve a pronoun
        premises.append(select_passage(claim, documents, MAX_PASSAGE_SENTENCES))
    if claim.startswith(SOURCE_SUBJECT):  # entailed only by a premise about what the text says
        premises.insert(1, f"{SOURCE_SUBJECT} states that {passage}")
    results = []
    for premise in premises:
        results.append(result := classify(premise, claim))
        if result.entailment >= ENTAILED:
            return Finding("verified", "what it cites entails it", result.entailment)
    if (contradiction := min(result.contradiction for result in results)) >= CONTRADICTED:
        return Finding("contradicted", f"what it cites contradicts '{claim[:60]}'", contradiction)
    entailment = max(result.entailment for result in results)
    return Finding("unverified", f"what it cites does not say '{claim[:60]}'", entailment)


def find_unsourced_entities(claim: str, source: str) -> set[str]:
    """Return the names and numbers of `claim` that `source` lacks. A number may be rounded."""
    known = set(map(stem_word, tokenize_words(source)))
    unsourced = {entity for entity in find_entities(claim) if stem_word(entity) not in known}
    if any(entity[-1].isdigit() for entity in unsourced):
        values = [float(quantity.value) for quantity in find_quantities(source)]
        for quantity in find_quantities(claim):
            if any(matches_value(quantity, value) for value in values):
                unsourced -= set(tokenize(claim[quantity.start : quantity.end]))
    return unsourced


def _find_quantity_conflict(claim: str, passage: str) -> str | None:
    """Describe a number of `claim` that `passage` has only with another sign or currency."""
    sources = find_quantities(passage)
    for claimed in find_quantities(claim):
        similar = [source for source in sources if abs(source.value) == abs(claimed.value)]
        if similar and all(
            source.value != claimed.value or are_units_conflicting(source.unit, claimed.unit)
            for source in similar
        ):
            actual = passage[similar[0].start : similar[0].end]
            return f"says {claim[claimed.start : claimed.end]}, and what it cites says {actual}"
    return None


def _is_quotation(claim: str, sentence: str) -> bool:
    """Return whether `claim` is `sentence`, or a part of it that the sentence asserts."""
    quoted, tokens = tokenize(claim), tokenize(sentence)
    prefix, match, suffix = f" {' '.join(tokens)} ".partition(f" {' '.join(quoted)} ")
    return quoted == tokens or (
        bool(match)
        and len(quoted) >= MIN_QUOTATION_TOKENS
        and not any(pattern.search(prefix) for pattern in (NEGATION, NON_FACTIVE, EMBEDDING))
        and not RETRACTION.search(suffix)
    )


def _find_non_factive_marker(claim: str, sentences: list[str]) -> str | None:
    """Return the words with which the closest sentence reports or retracts `claim`."""
    stems = get_content_stems(claim)
    if not stems or any(p.search(claim) for p in (NON_FACTIVE, RETRACTION, NEGATION)):
        return None
    sentence = max(sentences, key=lambda sentence: len(stems & get_content_stems(sentence)))
    if match := NON_FACTIVE.search(sentence):
        embedded, asserted = sentence[match.end() :], sentence[: match.start()]
    elif match := RETRACTION.search(sentence):
        embedded, asserted = sentence[: match.start()], ""
    else:
        return None
    embedded_stems = stems & get_content_stems(embedded)
    subject_stems = stems & get_content_stems(asserted)  # as in "Lee denied taking the money"
    is_embedded = len(embedded_stems - subject_stems) > 1 and (
        len(embedded_stems | subject_stems) >= MIN_EMBEDDED_FRACTION * len(stems)
    )
    return match[0] if is_embedded else None
