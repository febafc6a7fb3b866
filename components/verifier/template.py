"""The verifier's format. Reviewing one step is one task, so it trains as any template does."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from components.generators.generator import Completion, Request, Tool
from components.records import Example, Step, Tables, Trace
from components.tables.sql.database import get_database
from components.templates.evidence import format_evidence, format_question
from components.templates.template import Prompt
from components.templates.tool_template import ToolTemplate
from components.text.reasoning import strip_reasoning
from components.verifier.review import (
    CORRECT,
    INCORRECT,
    LABEL_PREFIX,
    RESULT_PATTERN,
    RESULT_PREFIX,
    format_tool_result,
    parse_last_call,
    parse_review,
)
from components.verifier.task import ReviewTask
from components.verifier.tools import ERROR, Tools

INSTRUCTION = (
    "Review the last step. Give its Type (retrieval, schema or reasoning), test it with SQL on "
    "{tables} or with Python, and end with Label: +1 if it is right or -1 if not."
)


@dataclass(kw_only=True)
class VerifierTemplate(ToolTemplate):
    key_name = "Verify"
    version = 1
    keeps_order = True

    tools: Tools

    def convert_example(self, example: Example) -> ReviewTask:
        return ReviewTask.from_example(example)

    def instruction(self, example: Example) -> str:
        has_named_tables = isinstance(example.evidence, Tables)
        names = (
            [table.name for table in get_database(example.evidence).tables]
            if has_named_tables
            else ["t"]
        )
        return INSTRUCTION.format(tables=", ".join(names))

    def task(self, example: Example, visible_indices: Sequence[int]) -> str:
        steps = ReviewTask.from_example(example).steps_under_review
        # Whitespace is collapsed, so that the text of a step cannot start another step.
        lines = (f"{number}. {' '.join(step.split())}" for number, step in enumerate(steps, 1))
        evidence = format_evidence(example.evidence, visible_indices)
        return "\n".join([evidence, format_question(example), *lines])

    def parse(self, output: str) -> Trace:
        review = parse_review(output)
        body = strip_reasoning(output).rpartition(LABEL_PREFIX)[0].strip()
        return Trace([Step(body, [], review.kind)], CORRECT if review.is_correct else INCORRECT)

    def target(self, trace: Trace) -> str:
        return f"{trace.steps[0].text}\n{LABEL_PREFIX} {trace.answer}"

    def split_turns(self, target: str) -> list[str]:
        turns = RESULT_PATTERN.split(target)
        turns[:-1:2] = [model_turn + RESULT_PREFIX for model_turn in turns[:-1:2]]
        return turns

    def build_request(self, example: Example, prompt: Prompt) -> Request:
        tool = Tool(RESULT_PREFIX, partial(self._execute_call, example))
        return Request(prompt.messages, tool=tool, return_token_texts=True)

    def _execute_call(self, example: Example, output: str) -> str | None:
        """Run the call at the end of `output`. Return None, which ends the review, to refuse it."""
        *earlier_turns, turn = RESULT_PATTERN.split(strip_reasoning(output))
        if len(earlier_turns) >= 2 * self.tools.max_calls or f"\n{LABEL_PREFIX}" in turn:
            return None
        if (call := parse_last_call(turn)) is None:
            return format_tool_result(f"{ERROR}no line starts with SQL: or Python:")
        return format_tool_result(self.tools.run(example.evidence, call.language, call.code))

    def get_answer_probability(self, completion: Completion) -> float | None:
        """Return the joint probability of the tokens from LABEL_PREFIX up to the label's sign."""
        if not completion.token_texts or not completion.logprobs:
            return None
        text = "".join(completion.token_texts)
        _, prefix, label = text.rpartition(LABEL_PREFIX)
        if not prefix:
            return None
        span_start, span_end = len(text) - len(label), len(text) - len(label.lstrip()) + 1
        offset, total_logprob = 0, 0.0
        for token_text, logprob in zip(completion.token_texts, completion.logprobs, strict=True):
            if offset < span_end and offset + len(token_text) > span_start:
                total_logprob += logprob
            offset += len(token_text)
        return math.exp(total_logprob)
