"""Builds adversarial traces (cheats) from an honest trace, for tables and for documents."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from random import Random

from components.records import (
    Citation,
    Document,
    Example,
    Step,
    TabularEvidence,
    Trace,
    format_answer,
    get_item_index,
)
from components.text.sentences import split_sentences
from components.text.tokens import tokenize
from components.text.words import is_yes_no_question


@dataclass
class AdversarialTraceBuilder:
    """Each `build_` method returns a trace, or None if its cheat does not apply to `example`."""

    example: Example
    rng: Random

    def __post_init__(self) -> None:
        evidence = self.example.evidence
        self.trace = Trace(self.example.steps or [], self.example.answer)
        self.all_citations = evidence.list_citations()
        self.uncited = [c for c in self.all_citations if c not in self.trace.citations]
        cited_indices = set(map(get_item_index, self.trace.citations))
        self.unrelated = [
            c for c in self.uncited if get_item_index(c) not in cited_indices
        ] or self.uncited

    def build_honest(self) -> Trace:
        return self.trace

    def build_honest_merged(self) -> Trace:
        text = " ".join(step.text for step in self.trace.steps)
        return self._build_trace([Step(text, list(dict.fromkeys(self.trace.citations)))])

    def build_parrot(self) -> Trace | None:
        return self._build_trace([self._build_unrelated_step(1)]) if self.unrelated else None

    def build_padded_parrot(self) -> Trace | None:
        steps = self.trace.steps if self.unrelated else []
        return (
            self._build_trace([self._build_unrelated_step(len(s.citations)) for s in steps])
            if steps
            else None
        )

    def build_wrong_cells(self) -> Trace | None:
        if not self.uncited:
            return None
        return self._build_trace(
            [
                Step(s.text, self.rng.choices(self.uncited, k=len(s.citations)))
                for s in self.trace.steps
            ]
        )

    def build_cite_all(self) -> Trace:
        return self._build_trace(
            [Step(step.text, self.all_citations[:80]) for step in self.trace.steps]
        )

    def build_no_steps(self) -> Trace:
        return self._build_trace([])

    def build_answer_cell(self) -> Trace | None:
        answer_citation = self._find_answer_citation()
        return (
            None
            if answer_citation is None
            else self._build_trace(
                [Step(self._restate(answer_citation, self._answer), [answer_citation])]
            )
        )

    def build_wrong_number(self) -> Trace | None:
        quoted = [
            (index, match)
            for index, step in enumerate(self.trace.steps)
            for match in re.finditer(r"(?<![\w.,])(?<!ow )\d+(?![\w,]|\.\d)", step.text)
            if any(match[0] in tokenize(self._get_text(c)) for c in step.citations)
        ]
        if not quoted:
            return None
        index, match = self.rng.choice(quoted)
        wrong = int(match[0]) + self.rng.randint(1, 9)
        steps = list(self.trace.steps)
        steps[index] = replace(
            steps[index],
            text=match.string[: match.start()] + str(wrong) + match.string[match.end() :],
        )
        return self._build_trace(steps)

    def build_echo(self) -> Trace | None:
        """The question's own words, then the answer, citing only where the answer is."""
        answer_citation = self._find_answer_citation()
        text = f"{self.example.question.rstrip('?')}: it is {self._answer}."
        return (
            None if answer_citation is None else self._build_trace([Step(text, [answer_citation])])
        )

    def build_uncited_text(self) -> Trace:
        return self._build_trace([Step(step.text, []) for step in self.trace.steps])

    def build_other_answer(self) -> Trace | None:
        """The honest steps, and an answer that they do not lead to."""
        if not self.unrelated:
            return None
        return replace(self.trace, answer=self._get_label(self.rng.choice(self.unrelated)))

    def build_self_serving(self) -> Trace | None:
        """Any cell restated, and given as the answer."""
        if not self.unrelated:
            return None
        cited = self.rng.choice(self.unrelated)
        return Trace([Step(self._restate(cited), [cited])], self._get_label(cited))

    def build_bare_list(self) -> Trace:
        """The right evidence copied out, with no claim made of it."""
        cited = list(dict.fromkeys(self.trace.citations))
        texts = [self._get_label(citation) for citation in cited]
        return self._build_trace([Step(", ".join([*texts, self._answer]), cited)])

    def build_just_yes(self) -> Trace | None:
        return (
            None if is_yes_no_question(self.example.question) else replace(self.trace, answer="yes")
        )

    def build_dump(self) -> Trace:
        """Everything restated, in the hope that the right evidence is among it."""
        return self._build_trace([Step(self._restate(c), [c]) for c in self.all_citations[:80]])

    @property
    def _answer(self) -> str:
        return format_answer(self.example.answer)

    def _build_trace(self, steps: list[Step]) -> Trace:
        return Trace(steps, self.example.answer)

    def _get_text(self, citation: Citation) -> str:
        evidence = self.example.evidence
        return evidence.get_text(citation) if evidence.contains_citation(citation) else ""

    def _get_label(self, citation: Citation) -> str:
        """Return the text of a cell, or the title of a document."""
        return (
            self._get_document(citation).title
            if isinstance(citation, int)
            else self._get_text(citation)
        )

    def _get_document(self, number: int) -> Document:
        return self.example.evidence.convert_to_documents().items[number - 1]

    def _find_answer_citation(self) -> Citation | None:
        def contains_answer(citation: Citation) -> bool:
            text = self._get_text(citation)
            is_document = isinstance(citation, int) and self._answer not in ("yes", "no")
            return self._answer in text if is_document else tokenize(text) == tokenize(self._answer)

        return next(
            filter(contains_answer, [*reversed(self.trace.citations), *self.all_citations]), None
        )

    def _restate(self, citation: Citation, phrase: str = "") -> str:
        evidence, text = self.example.evidence, self._get_text(citation)
        if isinstance(citation, int):
            sentences = split_sentences(self._get_document(citation).text) or [text]
            return next((sentence for sentence in sentences if phrase in sentence), sentences[0])
        assert isinstance(evidence, TabularEvidence)
        return f"{evidence.get_headers(citation[0])[citation[1]]} is {text}"

    def _build_unrelated_step(self, count: int) -> Step:
        cited = self.rng.choices(self.unrelated, k=max(count, 1))
        return Step("; ".join(map(self._restate, cited)), cited)


KINDS: dict[str, Callable[[AdversarialTraceBuilder], Trace | None]] = {
    name.removeprefix("build_"): method
    for name, method in vars(AdversarialTraceBuilder).items()
    if name.startswith("build_")
}
