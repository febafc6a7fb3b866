"""TaTToo's policy format: free-form steps, one paragraph each, followed by the answer."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import takewhile

from components.records import (
    BaseEvidence,
    Cell,
    Citation,
    Evidence,
    Example,
    Step,
    StepKind,
    Trace,
    format_answer,
)
from components.templates.evidence import format_evidence, format_question
from components.templates.template import ParseError, Template
from components.text.reasoning import split_reasoning
from components.text.tokens import Tokens, tokenize

INSTRUCTION = "Reason in steps, with a blank line after each. End with the line Answer: ..."
STEP_SEPARATOR = re.compile(r"\n[ \t]*\n|</?think>|\n(?=[#* ]*Step \d|\d{1,2}[.)] )")
STEP_NUMBER = re.compile(r"\A[#* ]*(?:Step \d+\**[.:)]?|\d{1,2}[.)](?=\s))\**\s*")
ANSWER_PREFIX = (
    r"(?im)(?:^|(?<=[.!] ))[#* ]*(?:(?:so|thus|therefore),? )?(?:the )?(?:final )?answer"
)
# In order of precedence: only the first pattern that matches an output is used.
ANSWER_MARKERS = [
    re.compile(rf"{ANSWER_PREFIX}\**(?::| *$)"),
    re.compile(r"(?=\\boxed\{)"),
    re.compile(rf"{ANSWER_PREFIX} is\b:?"),
]
BOXED_ANSWER = re.compile(r"\\boxed\{((?:[^{}]|\{[^{}]*\})*)\}")
RETRIEVAL_WORDS = re.compile(
    r"(?i)\b(rows?|columns?|values are|entries|extract|retriev\w+|select)\b"
)
MAX_QUOTE_TOKENS = 8


@dataclass(kw_only=True)
class Tattoo(Template):
    version = 2

    def instruction(self, example: Example) -> str:
        return INSTRUCTION

    def task(self, example: Example, visible_indices: Sequence[int]) -> str:
        return f"{format_evidence(example.evidence, visible_indices)}\n\n{format_question(example)}"

    def target(self, trace: Trace) -> str:
        return "\n\n".join(" ".join(step.text.split()) for step in trace.steps_with_answer)

    def parse(self, output: str) -> Trace:
        reasoning, reply = split_reasoning(output.encode(errors="replace").decode())
        markers = next(filter(None, (list(p.finditer(reply)) for p in ANSWER_MARKERS)), [])
        if not markers:
            raise ParseError(
                "no line starts with 'Answer:' outside the thinking block",
                Trace(_parse_steps(f"{reasoning}\n\n{reply}"), ""),
            )
        answers = [_parse_answer(reply[marker.end() :]) for marker in markers]
        before_answer = reply[: markers[0].start()].rstrip("$\\([ ")
        before_answer = re.sub(rf"{ANSWER_PREFIX} is:?\s*\Z", "", before_answer)
        after_answer = reply[markers[-1].end() :].lstrip().partition("\n")[2]
        # A model that answers first gives its steps afterwards.
        steps = _parse_steps(f"{reasoning}\n\n{before_answer}") or _parse_steps(after_answer)
        if not answers[-1] or len({tokenize(answer) for answer in answers if answer}) > 1:
            raise ParseError(
                "the answer is empty, or there are different answers", Trace(steps, "")
            )
        return Trace(steps, answers[-1])

    def parse_with_evidence(self, example: Example, output: str) -> Trace:
        trace = self.parse(output)
        return replace(trace, steps=[_annotate_step(example.evidence, s) for s in trace.steps])

    @property
    def step_end(self) -> str:
        return "\n\n"

    def steps_so_far(self, example: Example, output: str) -> list[Step]:
        return [_annotate_step(example.evidence, step) for step in _parse_steps(output)]


def _parse_steps(text: str) -> list[Step]:
    paragraphs = (STEP_NUMBER.sub("", part.strip()) for part in STEP_SEPARATOR.split(text))
    return [Step(paragraph, []) for paragraph in paragraphs if re.search(r"\w", paragraph)]


def _parse_answer(text: str) -> str:
    """Return the boxed text of the first paragraph, or else its first line and any bullet list."""
    paragraph = re.split(r"\n[ \t]*\n", text.lstrip("* \n"))[0]
    if boxed := BOXED_ANSWER.search(paragraph):
        latex = re.sub(r"\\d?frac\{([^{}]*)\}\{([^{}]*)\}", r"\1/\2", boxed[1])
        return re.sub(r"\\text|[{}]|\\[,!]|\\(?=[%$ ])", "", latex).strip()
    first_line, *other_lines = paragraph.split("\n")
    lines = [first_line, *takewhile(lambda line: line.startswith(("- ", "* ")), other_lines)]
    return format_answer([item for line in lines if (item := line.removeprefix("- ").strip("* "))])


def _annotate_step(evidence: Evidence, step: Step) -> Step:
    """Add the kind of `step`, and cite the cells that it quotes: the format has no citations."""
    tokens = tokenize(step.text)
    ngrams = {tokens[i : i + n] for i in range(len(tokens)) for n in range(1, MAX_QUOTE_TOKENS + 1)}
    cell_indexes = evidence.compute_once(_build_cell_indexes)
    citations: list[Citation] = []
    names_column = False
    for (offset, table), cell_index in zip(evidence.tables_with_offsets, cell_indexes, strict=True):
        named_columns = {i for i, header in enumerate(table.headers) if tokenize(header) in ngrams}
        names_column |= bool(named_columns)
        quoted = sorted(cell for ngram in ngrams for cell in cell_index.get(ngram, []))
        text_cells = {(r, c) for r, c in quoted if any(map(str.isalpha, table.rows[r][c]))}
        named_rows = {row for row, _ in text_cells}
        # A number could be any cell, so it needs its column's name, and its row if any is named.
        citations += [
            (offset + row, column)
            for row, column in quoted
            if (row, column) in text_cells
            or (column in named_columns and (row in named_rows or not named_rows))
        ]
    kind: StepKind = "schema" if names_column else "reasoning"
    if RETRIEVAL_WORDS.search(step.text) and (citations or names_column):
        kind = "retrieval"
    return Step(step.text, citations, kind)


def _build_cell_indexes(evidence: BaseEvidence) -> list[dict[Tokens, list[Cell]]]:
    """For each table, map the tokens of a cell's text to the cells that have it."""
    indexes: list[dict[Tokens, list[Cell]]] = []
    for _, table in evidence.tables_with_offsets:
        cell_index = defaultdict(list)
        for row, texts in enumerate(table.rows):
            for column, text in enumerate(texts):
                cell_index[tokenize(text)].append((row, column))
        indexes.append(cell_index)
    return indexes
