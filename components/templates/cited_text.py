"""Converts between steps and prose with inline citations such as [3], [2, 3] or [Doc 1]."""

import re

from components.records import Citation, Step
from components.text.sentences import split_sentences

_NUMBER = r"(?:(?i:doc(?:ument)?|source|passage|ref)s?\.?\s*#?|\^)?\d{1,9}"
_SEPARATOR = r"\s*(?:[,;，、&–—-]|,?\s+and\s)\s*"
CITATION = rf"[\[【［]\s*{_NUMBER}(?:{_SEPARATOR}{_NUMBER})*(?:†\w*)?\s*[\]】］]"
# "It is so. [3]" cites for the previous sentence, and "It is so. [3] adds that" for the next.
CITATION_AFTER_PERIOD = re.compile(rf"""([.!?。]["”]?)((?: ?{CITATION})+)(?! ?[a-z])""")
BULLET = re.compile(r"^(?:[-*•]|(?:step )?\d{1,2}[.):])(?:\s+|$)", re.IGNORECASE)
MAX_RANGE_LENGTH = 100  # a longer range, such as [1-2020], cites only its two ends


def parse_citations(text: str) -> list[int]:
    """Return the document numbers that `text` cites, with ranges such as [1-3] expanded."""
    numbers: list[int] = []
    for marker in re.findall(CITATION, text):
        for first, last in re.findall(r"(\d+)(?:\s*[–—-]\D*(\d+))?", marker.partition("†")[0]):
            expanded = range(int(first), int(last or first) + 1)
            numbers += (
                expanded if 0 < len(expanded) <= MAX_RANGE_LENGTH else map(int, (first, last))
            )
    return numbers


def strip_citations(text: str) -> str:
    return " ".join(re.sub(rf" ?{CITATION}", "", text).split()).replace(" .", ".")


def parse_items(text: str) -> list[str]:
    """Parse a list that has one item on each line, or numbered items on one line."""
    lines = _split_lines(text)
    if len(lines) == 1:
        lines = re.split(r" [2-9][.)] (?=[A-Z])|(?<=\?) (?=[A-Z])", lines[0])
    return [line for line in lines if re.search(r"\w", line)]


def parse_steps(text: str) -> list[Step]:
    """Return one step for each sentence of `text`, with the citation markers removed."""
    steps: list[Step] = []
    for line in _split_lines(text):
        # In a line that starts with a citation, citations precede their claims.
        if not re.match(CITATION, line):
            line = " ".join(CITATION_AFTER_PERIOD.sub(r" \2\1 ", line).split())
        for part in re.split(rf"(?<=[.!?]) (?={CITATION})|(?<=[\]】］][.!?]) ", line):
            for sentence in split_sentences(part):
                citations: list[Citation] = [*parse_citations(sentence)]
                if re.search(r"\w", claim := strip_citations(sentence)):
                    steps.append(Step(claim, citations))
                elif steps:  # a citation on a line of its own
                    steps[-1].citations.extend(citations)
    return steps


def format_steps(steps: list[Step]) -> str:
    lines = []
    for step in steps:
        marker = f" [{', '.join(map(str, step.citations))}]" if step.citations else ""
        # A bracketed number in the step's text would be parsed as a citation.
        text = re.sub(CITATION, lambda match: f"({match[0][1:-1]})", " ".join(step.text.split()))
        lines += [f"{sentence.removesuffix('.')}{marker}." for sentence in split_sentences(text)]
    return "\n".join(lines)


def _split_lines(text: str) -> list[str]:
    lines = (BULLET.sub("", " ".join(line.split())) for line in text.splitlines())
    return [line for line in lines if line]
