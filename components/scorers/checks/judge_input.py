"""The part of a parsed output that a judge may see."""

from dataclasses import dataclass, field

from components.records import Document, format_answer
from components.scorers.scorer import ParsedOutput


@dataclass(frozen=True)
class JudgeInput:
    """The argument of `Judge.decide`. It does not contain the gold answer.

    Attributes:
        documents: The visible documents by number, each formatted as in the prompt.
        steps: Each step's text, with the numbers of the visible documents that it cites.
        checks: The letters of the checks that no rule has decided.
        sources: The same documents as records, with the title and the text separate.
    """

    question: str
    documents: dict[int, str]
    plan: list[str]
    steps: list[tuple[str, list[int]]]
    answer: str
    checks: str = ""
    sources: dict[int, Document] = field(default_factory=dict)

    def get_documents(self, numbers: list[int]) -> list[Document]:
        return [self.sources.get(n) or Document("", self.documents[n]) for n in numbers]


def build_judge_input(output: ParsedOutput) -> JudgeInput:
    trace, items = output.trace, output.example.evidence.convert_to_documents().items
    sources = {number: item for number, item in enumerate(items, 1) if output.can_cite(number)}
    return JudgeInput(
        output.example.question,
        {number: str(document) for number, document in sources.items()},
        trace.plan or [],
        [(step.text, [n for n in sources if n in step.citations]) for step in trace.steps],
        format_answer(trace.answer),
        sources=sources,
    )
