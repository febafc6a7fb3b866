"""RSAT's format: one JSON object of steps, each citing cells or documents, and an answer."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from components.formats.step_json import parse_step_citations, serialize_step
from components.records import Answer, Example, Step, Trace
from components.templates.evidence import format_evidence, format_question
from components.templates.template import (
    MAX_CHARACTERS,
    MAX_CITATIONS,
    MAX_STEPS,
    ParseError,
    Template,
    build_alternation,
    build_repetition,
)
from components.text.json_reply import parse_json_reply
from components.text.reasoning import strip_reasoning

TABLE_INSTRUCTION = (
    "Answer from the table in short steps, citing cells as [row, column] from 0. Reply in JSON: "
    '{"reasoning_steps": [{"step": "...", "cited_cells": [[0, 1]]}], "answer": "..."}'
)
DOCUMENT_INSTRUCTION = (
    "Answer from the documents in short steps, citing them by number. Reply in JSON: "
    '{"reasoning_steps": [{"step": "...", "cited_documents": [1]}], "answer": "..."}'
)


@dataclass(kw_only=True)
class Rsat(Template):
    version = 1

    label_cells: bool = False  # whether the prompt puts its [row, column] before each cell

    def instruction(self, example: Example) -> str:
        return TABLE_INSTRUCTION if example.evidence.tables_with_offsets else DOCUMENT_INSTRUCTION

    def task(self, example: Example, visible_indices: Sequence[int]) -> str:
        evidence = format_evidence(example.evidence, visible_indices, self.label_cells)
        return f"{evidence}\n\n{format_question(example)}"

    def target(self, trace: Trace) -> str:
        steps = [serialize_step(step) for step in trace.steps]
        return json.dumps({"reasoning_steps": steps, "answer": trace.answer}, ensure_ascii=False)

    def parse(self, output: str) -> Trace:
        try:
            reply = parse_json_reply(output)
        except ValueError as error:
            raise ParseError(f"not one JSON object: {error}") from None
        steps = _get_field(reply, "reasoning_steps")
        if not isinstance(steps, list):
            raise ParseError("reasoning_steps is not a list")
        return Trace(
            [_parse_step(s) for s in steps],
            _parse_answer(_get_field(reply, "answer", "final_answer")),
        )

    @property
    def format_name(self) -> str:
        return "rsat, label_cells" if self.label_cells else "rsat"

    def pattern(self, example: Example, visible_indices: Sequence[int]) -> str:
        if not (tables := example.evidence.tables_with_offsets):
            key, citation = (
                "cited_documents",
                build_alternation(index + 1 for index in visible_indices),
            )
        else:
            cells = [
                rf"\[{build_alternation(rows)}, {build_alternation(range(len(table.headers)))}\]"
                for offset, table in tables
                if (rows := [row for row in visible_indices if 0 <= row - offset < len(table.rows)])
            ]
            key, citation = "cited_cells", f"(?:{'|'.join(cells)})"
        text = rf'"(?:[^"\\\x00-\x1f]|\\["\\]){{1,{MAX_CHARACTERS}}}"'
        citations = build_repetition(citation, ", ", MAX_CITATIONS)
        step = rf'\{{"step": {text}, "{key}": \[(?:{citations})?\]\}}'
        answer = rf"(?:{text}|\[{build_repetition(text, ', ', MAX_STEPS)}\])"
        steps = build_repetition(step, ", ", MAX_STEPS)
        return rf'\{{"reasoning_steps": \[{steps}\], "answer": {answer}\}}'

    @property
    def step_end(self) -> str:
        return "}"

    def steps_so_far(self, example: Example, output: str) -> list[Step]:
        try:
            return self.parse(strip_reasoning(output).rstrip(", \n") + '], "answer": ""}').steps
        except ParseError:  # the brace was inside a step's text, or `output` is malformed
            return []


def _get_field(value: object, *names: str) -> Any:
    """Return the field of the JSON object `value` that has one of the alternative `names`."""
    matches = [value[name] for name in names if name in value] if isinstance(value, dict) else []
    if len(matches) != 1:
        raise ParseError(f"expected exactly one '{names[0]}'")
    return matches[0]


def _parse_text(value: object, name: str) -> str:
    if not isinstance(value, str | int):
        raise ParseError(f"{name} is not text")
    # JSON can encode a lone surrogate, which no tokenizer accepts.
    return str(value).encode(errors="replace").decode()


def _parse_answer(value: object) -> Answer:
    if isinstance(value, list):
        return [_parse_text(item, "the answer") for item in value]
    return _parse_text(value, "the answer")


def _parse_step(value: Any) -> Step:
    text = _parse_text(_get_field(value, "step", "claim"), "a step")
    if (citations := parse_step_citations(value)) is None:
        raise ParseError("a step's citations are not [row, column] pairs or document numbers")
    return Step(text, citations)
