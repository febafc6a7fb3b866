"""Answers questions about one table or set of documents, citing only what is there."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import cast

from components.contract import UserError
from components.formats.document_directory import read_documents
from components.formats.table_file import is_table_file, read_table
from components.formats.table_options import TableOptions
from components.generators.generator import Generator, Request, SamplingParams
from components.generators.local import LocalModel
from components.grounding.scorer import Grounding
from components.models.nli import NliModel
from components.records import Citation, Evidence, Example, format_answer
from components.scorers.scorer import ParsedOutput, Score
from components.templates.rsat import Rsat
from components.templates.sql import Sql
from components.templates.template import Prompt, Template
from components.templates.voting import generate_with_vote
from footnote.refusal import check_query, check_truncation
from footnote.templates import AutoTemplate
from footnote.trained import find_trained_model, select_template
from runner.store import Store

MAX_NEW_TOKENS = 3072  # enough for the longest reply that a template's pattern allows
MAX_QUERY_TOKENS = 200
QUERY_SAMPLES = 4
DEFAULT_NLI_MODEL = "cross-encoder/nli-deberta-v3-base"


@dataclass(frozen=True)
class CitedStep:
    text: str
    cited: dict[Citation, str]  # each cell or document, and its text
    grounding: float
    reason: str


@dataclass(frozen=True)
class CitedAnswer:
    """`answer` is '' if the question could not be answered, and `reason` then says why."""

    question: str
    answer: str
    steps: list[CitedStep]
    grounding: float
    reason: str
    visible_indices: Sequence[int] = field(repr=False)  # the rows or documents that the model saw
    evidence: Evidence = field(repr=False)
    query: str | None = None  # with template=sql
    confidence: float | None = None  # the fraction of the sampled queries that gave `answer`


def read_evidence(path: str | Path, options: TableOptions | None = None) -> Evidence:
    """Read a table file, or a text file or directory of documents."""
    path, options = Path(path).expanduser(), options or TableOptions()
    return (
        read_table(path, options) if is_table_file(path) else read_documents(path, options.encoding)
    )


@dataclass
class Answerer:
    model: Generator
    template: Template = field(default_factory=Rsat)
    grounding: Grounding = field(
        default_factory=lambda: Grounding(NliModel(name=DEFAULT_NLI_MODEL))
    )

    def __post_init__(self) -> None:
        self.model = self.model.without_cache()  # replies hold the user's cell values

    @classmethod
    def trained(
        cls,
        name: str | Path | None = None,
        store: str | Path = "store",
        template: Template | None = None,
        base: str | None = None,
    ) -> "Answerer":
        """Use the model at the store key or directory `name`, or else the latest one.

        `base` is the new location of its base model, if that has moved.
        """
        choice = template or AutoTemplate()
        model = find_trained_model(Store(Path(store)), name, choice, base)
        return cls(model, select_template(model, choice))

    @classmethod
    def pretrained(cls, name: str | Path, template: Template | None = None) -> "Answerer":
        """Use a model from the hub, or an exported one."""
        model = LocalModel(name=str(name))
        return cls(model, select_template(model, template or AutoTemplate()))

    def ask(self, evidence: str | Path | Evidence, question: str) -> CitedAnswer:
        return self.ask_all(evidence, [question])[0]

    def ask_all(
        self, evidence: str | Path | Evidence, questions: Sequence[str]
    ) -> list[CitedAnswer]:
        """Answer `questions` in one batch. `evidence` may come from `read_evidence`."""
        if isinstance(questions, str):
            raise UserError("ask_all takes a list of questions. For one, call ask.")
        if isinstance(evidence, str | Path):
            evidence = read_evidence(evidence)
        examples = [Example("", question, evidence, "") for question in questions]
        prompts = [self._build_prompt(example) for example in examples]
        answers: dict[int, CitedAnswer] = {}
        for index, (example, prompt) in enumerate(zip(examples, prompts, strict=True)):
            if reason := check_truncation(example, prompt.visible_indices):
                answers[index] = _refuse(example, prompt.visible_indices, reason)
        pending = [index for index in range(len(examples)) if index not in answers]
        converted = [self.template.convert_example(examples[index]) for index in pending]
        generated = self._generate_answers(converted, [prompts[index] for index in pending])
        answers |= zip(pending, generated, strict=True)
        return [answers[index] for index in range(len(examples))]

    def _build_prompt(self, example: Example) -> Prompt:
        if not example.question.strip():
            raise UserError("The question is empty. Write one.")
        converted = self.template.convert_example(example)
        if (prompt := self.template.build_prompt(converted, self.model.count_tokens)) is None:
            raise UserError(
                "The question, with the headers and one row or document, exceeds "
                f"template.max_prompt_tokens ({self.template.max_prompt_tokens}). Raise that limit."
            )
        return prompt

    def _generate_answers(
        self, examples: list[Example], prompts: list[Prompt]
    ) -> list[CitedAnswer]:
        template, is_sql = self.template, isinstance(self.template, Sql)
        requests = [
            template.build_request(example, prompt)
            if is_sql
            else Request(prompt.messages, pattern=template.pattern(example, prompt.visible_indices))
            for example, prompt in zip(examples, prompts, strict=True)
        ]
        replies = generate_with_vote(
            self.model,
            template,
            list(zip(examples, requests, strict=True)),
            SamplingParams(
                MAX_QUERY_TOKENS
                if is_sql and requests[:1] and requests[0].pattern
                else MAX_NEW_TOKENS
            ),
            QUERY_SAMPLES if is_sql else 1,
        )
        outputs = [
            ParsedOutput.parse(template, example, completion.text, prompt.visible_indices)
            for example, prompt, (completion, _) in zip(examples, prompts, replies, strict=True)
        ]
        confidences = [confidence for _, confidence in replies]
        return list(map(_build_answer, outputs, self.grounding(outputs), confidences))


def _refuse(example: Example, visible_indices: Sequence[int], reason: str) -> CitedAnswer:
    return CitedAnswer(example.question, "", [], 0, reason, visible_indices, example.evidence)


def _build_answer(output: ParsedOutput, grounding: Score, confidence: float | None) -> CitedAnswer:
    example, trace = output.example, output.trace
    visible_indices = cast(Sequence[int], output.visible_indices)
    reason = output.error  # a query may fail, and a server may ignore the pattern
    if trace.query and not reason:
        reason = check_query(example, trace.query, confidence or 0)
    if reason:
        refusal = _refuse(example, visible_indices, reason)
        return replace(refusal, query=trace.query, confidence=confidence)
    steps = [
        CitedStep(
            step.text,
            {
                c: example.evidence.get_text(c)
                for c in step.citations
                if trace.query or output.can_cite(c)
            },
            score.value or 0,
            score.reason,
        )
        for step, score in zip(trace.steps, grounding.steps or [], strict=True)
    ]
    return CitedAnswer(
        example.question,
        format_answer(trace.answer),
        steps,
        grounding.value or 0,
        grounding.reason,
        visible_indices,
        example.evidence,
        trace.query,
        confidence,
    )
