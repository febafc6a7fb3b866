"""The stems of a question, its documents and a trace, and what the steps have established."""

import math
from collections import Counter
from collections.abc import Iterable, Set

from components.grounding.stems import get_stems
from components.scorers.checks.judge_input import build_judge_input
from components.scorers.scorer import ParsedOutput
from components.templates.cited_text import strip_citations


class DocumentContext:
    """`sourced`, `paraphrased` and `derived` grow as the steps are checked in order.

    Attributes:
        texts: The text of each step, without citation markers and Markdown emphasis.
        sourced: For each checked step, its stems that its sources contain.
        paraphrased: The stems of the passages that verified a step.
        derived: The numbers that a step computed.
    """

    def __init__(self, output: ParsedOutput) -> None:
        self.case = build_judge_input(output)
        self.texts = [strip_citations(text).replace("**", "") for text, _ in self.case.steps]
        self.answer_stems = get_stems(strip_citations(self.case.answer))
        self.question_stems = get_stems(self.case.question)
        self.document_stems = {
            number: get_stems(document.text) | get_stems(document.title)
            for number, document in self.case.sources.items()
        }
        self.frequencies = Counter(s for stems in self.document_stems.values() for s in stems)
        self.sourced: list[set[str]] = []
        self.paraphrased: set[str] = set()
        self.derived: set[str] = set()

    def get_title_stems(self, numbers: Iterable[int]) -> set[str]:
        return {stem for number in numbers for stem in get_stems(self.case.sources[number].title)}

    def is_title_list(self, extra_stems: Set[str] = frozenset()) -> bool:
        """Return whether the steps have no stem but those of cited titles and `extra_stems`."""
        steps = zip(self.texts, self.case.steps, strict=True)
        return all(
            get_stems(text) <= self.get_title_stems(cited) | extra_stems
            for text, (_, cited) in steps
        )

    def weigh_stems(self, stems: Set[str]) -> float:
        """Return the summed inverse document frequency of `stems`."""
        counts = filter(None, (self.frequencies[stem] for stem in stems))
        return math.fsum(math.log(1 + len(self.document_stems) / count) for count in counts)
