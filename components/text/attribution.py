"""Removes the clauses of a claim that only attribute it to a source."""

import re

from components.text.words import NEGATION, find_entities, get_content_stems

# Nouns that give an entity's type but not its relation to another entity.
ENTITY_TYPE_NOUNS = (
    "film|movie|novel|book|company|firm|business|person|individual|town|city|place|year"
)
SOURCE_SUBJECT = "The text"  # the subject of a claim about what its source says


def strip_attribution(text: str) -> str:
    """Remove leading and trailing clauses such as "According to the document" from `text`."""
    parts = re.split(r"(, |: |; | that | ?[()])", text.rstrip("."))
    while len(parts) > 2:
        is_subject = parts[1] == " that " and re.match(r"(?i)(the|an?) ", parts[0])
        if not _is_attribution(parts[0], max_content_words=0 if is_subject else 2):
            break
        del parts[:2]
    while len(parts) > 2 and _is_attribution(parts[-1], 1 if parts[-1].startswith("as ") else 0):
        del parts[-2:]
    claim = "".join(parts).strip()
    if parts[0] and text.startswith(parts[0]) and text[0].islower():
        claim = f"{SOURCE_SUBJECT} {claim}"  # the subject was a citation, as in "[2] names her"
    claim = re.sub(r"(?i)^(the )?(document|passage|source|entry|article)\b", SOURCE_SUBJECT, claim)
    claim = re.sub(rf"\b[Tt]he (?:{ENTITY_TYPE_NOUNS}) (?=[A-Z])", "", claim)
    claim += ")" * (claim.count("(") - claim.count(")"))
    return f"{claim[:1].upper()}{claim[1:]}."


def _is_attribution(clause: str, max_content_words: int) -> bool:
    return (
        len(get_content_stems(clause)) <= max_content_words
        and not find_entities(clause)
        and not NEGATION.search(clause)
    )
