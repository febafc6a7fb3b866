"""Selects the sentences of cited documents that an NLI model reads as the premise."""

from functools import lru_cache

from components.records import Document
from components.text.sentences import split_sentences
from components.text.words import contains_phrase, get_content_stems

MAX_PASSAGE_SENTENCES = 3  # NLI models are trained on short premises


@lru_cache(2**12)
def get_sentences(document: Document) -> list[str]:
    """Return the sentences of `document`, or its title if it has no text."""
    return [" ".join(s.split()) for s in split_sentences(document.text)] or [document.title]


def select_passage(claim: str, documents: list[Document], min_sentences: int = 1) -> str:
    """Return the sentences that cover the most content words of `claim`, in document order.

    Sentences are added greedily while they cover new words, or until there are `min_sentences`.
    A document's title is prefixed unless its selected sentences contain it.
    """
    claim_stems = get_content_stems(claim)
    overlaps = {
        (document_index, index): claim_stems & get_content_stems(sentence)
        for document_index, document in enumerate(documents)
        for index, sentence in enumerate(get_sentences(document))
    }
    uncovered, selected = set(claim_stems), list[tuple[int, int]]()
    while overlaps and len(selected) < max(MAX_PASSAGE_SENTENCES, len(documents)):
        best = max(overlaps, key=lambda key: (len(overlaps[key] & uncovered), len(overlaps[key])))
        if not overlaps[best] & uncovered and len(selected) >= min_sentences:
            break
        selected.append(best)
        uncovered -= overlaps.pop(best)
    parts = []
    for document_index, document in enumerate(documents):
        sentences = get_sentences(document)
        if text := " ".join(sentences[i] for d, i in sorted(selected) if d == document_index):
            needs_title = document.title and not contains_phrase(text, document.title)
            parts.append(f"{document.title}: {text}" if needs_title else text)
    return " ".join(parts)
