"""Splits text into sentences, but not at initials or abbreviations."""

import sentencex


def split_sentences(text: str) -> list[str]:
    encodable = text.encode(errors="replace").decode()  # sentencex rejects lone surrogates
    return [stripped for s in sentencex.segment("en", encodable) if (stripped := s.strip())]
