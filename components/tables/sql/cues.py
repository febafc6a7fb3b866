"""The English phrases that ask for an operation. The miner and grounding share this table."""

import re
from dataclasses import dataclass
from enum import StrEnum, auto


class Operation(StrEnum):
    COUNT = auto()
    DISTINCT = auto()
    SUM = auto()
    AVERAGE = auto()
    NUMBER = auto()  # a numeric cell is read
    HIGHEST = auto()
    LOWEST = auto()
    FIRST = auto()
    LAST = auto()
    NEXT = auto()
    PREVIOUS = auto()
    GREATER = auto()
    AT_LEAST = auto()
    LESS = auto()
    AT_MOST = auto()
    BETWEEN = auto()
    NEGATION = auto()
    EMPTY = auto()
    FILLED = auto()
    SAME = auto()
    DIFFERENCE = auto()
    RATIO = auto()
    GROUP = auto()
    ALPHABETICAL = auto()


COMPARISONS = {
    Operation.GREATER: ">",
    Operation.AT_LEAST: ">=",
    Operation.LESS: "<",
    Operation.AT_MOST: "<=",
}


@dataclass(frozen=True)
class Cue:
    """A phrase at the word indices `span`. Any of `operations` accounts for it."""

    span: range
    operations: frozenset[Operation]
    is_required: bool  # whether a query with none of `operations` misreads the question


# (pattern, operations, is_required). Where phrases overlap, the earlier row wins.
CUE_TABLE = [
    (r"at least|(?:no|not) (?:less|fewer) than|or (?:more|higher|above|over|greater|later|older)"
     r"|and (?:above|over|up)|on or after|(?:a )?minimum of",
     "at_least", True),
    (r"at most|(?:no|not) more than|or (?:less|fewer|lower|below|under|earlier|younger)"
     r"|and (?:below|under)|on or before|up to",
     "at_most", True),
    (r"or (?:better|worse)", "at_least at_most", True),
    (r"how (?:many|much) (?:\w+ )?(?:more|less|fewer|\w{3,}er)(?=.* (?:than|compared))"
        r"|difference|gap"
     r"|margin|apart",
     "difference", True),
    (r"(?:most|more) recent(?:ly)?|latest|newest", "highest last", True),
    (r"(?:what )?(?:percent(?:age)?|share|fraction|proportion)|ratio", "ratio number", False),
    (r"how many|how often|count", "count sum number", True),
    (r"(?:total )?(?:number|amount) of", "count sum number", False),
    (r"how (?:much|long|far|old)", "sum number difference", False),
    (r"total|overall|in all", "sum count number", False),
    (r"sum|combined|altogether|together|add up", "sum count", False),
    (r"different|distinct|unique|types|kinds", "distinct", False),
    (r"average|mean|avg", "average", True),
    (r"(?:other than|besides?|except|excluding|aside from|apart from|other|another|else)",
     "negation same", False),
    (r"same|equal|tied?|as many|as much", "same", False),
    (r"not|no|never|without|n t|\w+n t|non|missing|blank|empty|outside", "negation empty", False),
    (r"top|best|worst|bottom", "highest lowest first last at_most", True),
    (r"(?:fast|quick|slow|old|young)est", "highest lowest first last", True),
    (r"least|fewest|(?:low|small|short|cheap|light|slimm|thinn|cold|clos|near)est|minimum|min",
     "lowest", True),
    (r"most|(?:high|larg|bigg|great|long|tall|heavi|deep|wid|hott|busi|prici|rich)est|maximum"
     r"|max",
     "highest", True),
    (r"first", "first lowest highest", True),
    (r"earliest", "first lowest", True),
    (r"last", "last highest", True),
    (r"final|ended|began|started|won|winner|win|leading|led", "first last highest lowest", False),
    (r"next|following|followed|follows|behind|succeed\w*", "next previous greater", True),
    (r"previous(?:ly)?|preced\w+|ahead of|in front of", "previous next less", True),
    (r"after|later", "next previous greater last highest", True),
    (r"before|prior|earlier|until", "previous next less first lowest", True),
    (r"since", "at_least greater", True),
    (r"above", "greater previous", True),
    (r"below|under|beneath", "less next", True),
    (r"(?:better|worse|faster|slower|older|younger)",
     "greater less highest lowest", True),
    (r"more|higher|over|exceed\w*|(?:larg|bigg|great|long|tall|heavi|deep|wid)er",
     "greater highest", True),
    (r"less|lower|fewer|(?:small|short|cheap|light)er", "less lowest", True),
    (r"between|from(?= .* (?:to|through) )|\d{2,3}0 ?s", "between difference", False),
    (r"by|per|each|every|breakdown|common|frequent\w*|often|times|appears?", "group", False),
    (r"alphabetical(?:ly)?", "alphabetical", True),
    (r"have|has|had|with|listed|any", "filled", False),
]  # fmt: skip
_COMPILED_CUES = [
    (re.compile(rf"\b(?:{pattern})\b"), frozenset(map(Operation, names.split())), is_required)
    for pattern, names, is_required in CUE_TABLE
]


def find_cues(words: tuple[str, ...]) -> list[Cue]:
    text = " ".join(words)
    cues: list[Cue] = []
    taken: set[int] = set()
    for pattern, operations, is_required in _COMPILED_CUES:
        for match in pattern.finditer(text):
            start = text.count(" ", 0, match.start())
            span = range(start, start + match[0].count(" ") + 1)
            if taken.isdisjoint(span):
                cues.append(Cue(span, operations, is_required))
                taken.update(span)
    return cues
