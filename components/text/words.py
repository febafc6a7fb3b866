"""The content words and entity names of English text, and the word lists that define them."""

import re
from functools import lru_cache

from components.text.tokens import scan_tokens

STOP_WORDS = frozenset(
    """a about after also an and are as at be been before being both but by can did do does each
    for from had has have he her here him his how i if in into is it its itself let me more most
    must of on or our out s she should that the their them then there these they this those
    to up us was we were what when where which while who whom whose why will with would
    you""".split()  # noqa: SIM905
)
# Words about the reasoning and its sources, which assert nothing about the subject.
DISCOURSE_MARKERS = frozenset(
    """according accordingly additionally answer article ask asked asks check cite cited
    clear conclude conclusion confirm confirmed confirms consequently decide describe described
    describes determine doc document documents entry establish evidence fact facts final finally
    find first follow following follows found furthermore get give given gives hence identify
    indicate indicated indicates information know last lastly lead leads learn leaves list listed
    lists locate look make makes mean meaning means meanwhile mention mentioned mentions moreover
    name names need next note noted notes now overall paragraph passage per point points put
    putting question read reads record recorded records report reported reports result reveal
    reveals right said say says second see seen show shown shows since so source sources state
    stated states step tell tells text therefore third thus together turn want""".split()  # noqa: SIM905
)
NEGATION = re.compile(
    r"(?i)\b(?:not|never|neither|nor|none|no(?= [a-z])|nobody|without|false|untrue|cannot)\b"
    r"|n['’]t\b"
)
IRREGULAR_FORMS = {
    "won": "win", "lost": "los", "loss": "los", "losses": "los", "drawn": "draw", "drew": "draw",
    "written": "writ", "wrote": "writ", "built": "build", "held": "hold", "made": "mak",
    "sold": "sell", "ran": "run", "began": "begin", "took": "tak", "men": "man", "mens": "man",
    "women": "woman", "womens": "woman", "birth": "born", "died": "die", "death": "die",
    "twice": "2",
}  # fmt: skip
STEM_PREFIX_LENGTH = 6


@lru_cache(2**16)
def stem_word(word: str) -> str:
    """Strip the inflection from the token `word`. An ordinal becomes its number."""
    if not word.isalpha():
        return re.sub(r"(?<=\d)(st|nd|rd|th)$", "", word)
    if word in IRREGULAR_FORMS:
        return IRREGULAR_FORMS[word]
    singular = re.sub(r"(?<=\w{3})(?<!s)s$", "", re.sub(r"(?<=\w\w)ie[sd]$", "y", word))
    return re.sub(
        r"(?<=\w\w)([^aeiou])\1$", r"\1", re.sub(r"(?<=\w{3})(ing|ed|er|or|e)$", "", singular)
    )


@lru_cache(2**14)
def tokenize_words(text: str) -> tuple[str, ...]:
    """Return the tokens of `text` without possessive endings."""
    return tuple(token.text for token in scan_tokens(re.sub(r"['’]s\b", "", text)))


@lru_cache(2**14)
def get_content_stems(text: str) -> frozenset[str]:
    """Return the numbers of `text`, and a prefix of the stem of each content word."""
    return frozenset(
        stem_word(token.text) if token.quantity else stem_word(token.text)[:STEM_PREFIX_LENGTH]
        for token in scan_tokens(text)
        if not is_function_word(text[token.start : token.end].lower())
    )


def is_function_word(word: str) -> bool:
    return word in STOP_WORDS or word in DISCOURSE_MARKERS or word in ("one", "two")


def find_entities(text: str) -> set[str]:
    """Return the numbers in digits and the capitalized words of `text`, except its first word."""
    text = re.sub(r"['’]s\b|#\d+", "", text)
    return {
        token.text
        for token in scan_tokens(text)
        if not is_function_word(written := text[token.start : token.end].lower())
        and (re.search(r"\d", written) or (token.start and text[token.start].isupper()))
    }


def contains_phrase(text: str, phrase: str) -> bool:
    words = re.sub(r"^(?:the|an?) ", "", " ".join(tokenize_words(phrase)))
    return f" {words} " in f" {' '.join(tokenize_words(text))} "


def is_yes_no_question(question: str) -> bool:
    auxiliary = re.search(
        r"(?i)(^|, )(verify|is|are|was|were|do|does|did|has|have|had|can|could|will|would)\b",
        question,
    )
    interrogative = re.search(
        r"(?i)\b(which|what|who|whom|whose|when|where|how|name|give|list|add|tell)\b", question
    )
    return not interrogative or (
        auxiliary is not None and auxiliary.start() < interrogative.start()
    )
