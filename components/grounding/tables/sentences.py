"""Separates what a step asserts from its instructions and its references to rows and columns."""

import re

from components.text.sentences import split_sentences

ROW_REFERENCE = re.compile(
    r"(?i)\brows? \(?((?:\d+(?!\d|\.\d|,\d{3})(?: ?[-–] ?|,? and |, ?| to | through )?)+)"
)
ROW_RANGE = re.compile(r"(\d{1,6})(?:(?: ?[-–] ?| to | through )(\d{1,6}))?")
COLUMN_REFERENCE = re.compile(r"(?i)\b(?:index|indices|columns?|col) (?:\d+(?:-|,? and |, )?)+")
# A report of the question, up to the end of its sentence or its turn to the table.
REPORT = re.compile(
    r"(?i)\b((the|this) (statement|claim|question) \w+s|according to the (statement|claim))\b"
    r".*?(?=[.;:](\s|$)|—|\b(but|however|whereas|and the table)\b|$)"
)
INSTRUCTION = re.compile(
    r"(?i)(?:\w+, )?(?:find|check|count|compare|search|filter|look|calculate|identify|locate|scan|"
    r"verify|determine|sum|add|examine|(?:we|i) (?:need|must|will|should)|let)\b(?!.*: )"
)
VERDICT_PREFIX = re.compile(r"(?i)^(?:entailed|refuted):\s*")
MAX_ROW_RANGE = 2000


def list_assertions(text: str) -> list[str]:
    """Return the sentences of `text` that assert something. A single row reference is kept."""
    assertions = []
    for sentence in split_sentences(text):
        sentence = VERDICT_PREFIX.sub("", REPORT.sub("", sentence)).strip(" .,")
        if len(find_row_references(sentence)) > 1:
            sentence = ROW_REFERENCE.sub("rows ", sentence)
        if sentence and not INSTRUCTION.match(sentence):
            sentence = re.sub(r"(?i)^(row \d+):|\((row \d+)\)", r"\1\2", sentence)
            sentence = COLUMN_REFERENCE.sub("column ", sentence)
            assertions.append(re.sub(r" \((?:column|rows) \)", "", sentence))
    return assertions


def find_row_references(text: str) -> set[int]:
    return {
        row
        for listed in ROW_REFERENCE.findall(text)
        for first, last in ROW_RANGE.findall(listed)
        for row in range(int(first), int(last or first) + 1)[:MAX_ROW_RANGE]
    }


def strip_references(text: str) -> str:
    """Remove the indices of rows and columns, which are not values."""
    return COLUMN_REFERENCE.sub("column ", ROW_REFERENCE.sub("row ", text))
