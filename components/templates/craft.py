"""CRAFT's formats. Each variant is a list of tags, from which its prompt and parser follow."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, get_args

from components.contract import UserError
from components.records import Example, Step, Trace, format_answer
from components.templates.cited_text import (
    CITATION,
    format_steps,
    parse_citations,
    parse_items,
    parse_steps,
)
from components.templates.evidence import (
    convert_rows_to_documents,
    format_documents,
    format_question,
)
from components.templates.template import (
    MAX_CHARACTERS,
    MAX_CITATIONS,
    MAX_STEPS,
    ParseError,
    Template,
    build_alternation,
    build_repetition,
)
from components.text.reasoning import strip_reasoning

Tag = Literal["plan", "gold_docs", "reason", "answer"]
TAGS: tuple[Tag, ...] = get_args(Tag)
TAG_PATTERN = re.compile(rf"</?(?:{'|'.join(TAGS)})>")

TAG_DESCRIPTIONS = {
    "plan": "numbered sub-questions",
    "gold_docs": "JSON list of the document numbers needed",
    "reason": "one claim a line, each citing like [2]",
    "answer": "a short span",
}
JUDGE_CHECKS = {"plan": "A", "gold_docs": "B", "reason": "CD"}  # the checks that need each tag


@dataclass(kw_only=True)
class Craft(Template):
    version = 2

    tags: list[Tag]

    def __post_init__(self) -> None:
        is_ordered = self.tags == [tag for tag in TAGS if tag in self.tags]
        if not is_ordered or self.tags[-2:] not in (["answer"], ["reason", "answer"]):
            raise UserError(
                f"tags must follow the order {', '.join(TAGS)}, end with answer, and have reason "
                f"unless answer is alone; got tags={self.tags}."
            )

    @property
    def checks(self) -> str:
        return "".join(JUDGE_CHECKS.get(tag, "") for tag in self.tags)

    def convert_example(self, example: Example) -> Example:
        return convert_rows_to_documents(example)

    def instruction(self, example: Example) -> str:
        layout = "\n".join(f"<{tag}>{TAG_DESCRIPTIONS[tag]}</{tag}>" for tag in self.tags)
        return f"Answer from the documents, in exactly this form:\n{layout}"

    def task(self, example: Example, visible_indices: Sequence[int]) -> str:
        return (
            f"{format_documents(example.evidence, visible_indices)}\n\n{format_question(example)}"
        )

    def target(self, trace: Trace) -> str:
        plan = [" ".join(item.split()) for item in trace.plan or []]
        contents = {
            "plan": "".join(f"\n{number}. {item}" for number, item in enumerate(plan, 1)) + "\n",
            "gold_docs": json.dumps(trace.declared or sorted(set(trace.citations))),
            "reason": f"\n{format_steps(trace.steps)}\n",
            "answer": format_answer(trace.answer),
        }
        return "\n".join(
            f"<{tag}>{TAG_PATTERN.sub('', contents[tag])}</{tag}>" for tag in self.tags
        )

    def parse(self, output: str) -> Trace:
        text = strip_reasoning(output).strip()
        contents = {tag: _get_tag_content(text, tag) for tag in self.tags}
        trace = Trace(parse_steps(contents.get("reason", "")), contents["answer"])
        if "plan" in contents:
            trace = replace(trace, plan=parse_items(contents["plan"]))
        if "gold_docs" in contents:
            trace = replace(trace, declared=_parse_document_numbers(contents["gold_docs"]))
        if violation := self._check_format(text, trace):
            raise ParseError(violation, trace)
        return trace

    @property
    def format_name(self) -> str:
        return f"craft, {' '.join(self.tags)}"

    def pattern(self, example: Example, visible_indices: Sequence[int]) -> str:
        number = build_alternation(index + 1 for index in visible_indices)
        citations = rf"\[{build_repetition(number, ', ', MAX_CITATIONS)}\]"
        text = rf"[^<>\[\]\n]{{0,2}}[\p{{L}}\p{{N}}][^<>\[\]\n]{{0,{MAX_CHARACTERS // 2}}}"
        contents = {
            "plan": rf"\n(?:\d\. {text}\n){{1,{MAX_STEPS}}}",
            "gold_docs": citations,
            "reason": rf"\n(?:{text}(?:{citations})?\.\n){{1,{MAX_STEPS}}}",
            "answer": text,
        }
        return r"\n".join(f"<{tag}>{contents[tag]}</{tag}>" for tag in self.tags)

    @property
    def step_end(self) -> str | None:
        return "\n" if "reason" in self.tags else None

    def steps_so_far(self, example: Example, output: str) -> list[Step]:
        after_tag = strip_reasoning(output).partition("<reason>")[2]
        return parse_steps(after_tag.partition("</reason>")[0])

    def _check_format(self, text: str, trace: Trace) -> str | None:
        """Return the first format rule that `text` violates, or None."""
        expected = [marker for tag in self.tags for marker in (f"<{tag}>", f"</{tag}>")]
        if TAG_PATTERN.findall(text) != expected:
            return f"expected {', '.join(self.tags)}, each once and in that order"
        if any(gap.strip() for gap in TAG_PATTERN.split(text)[::2]):
            return "there is text outside the tags"
        values = {
            "plan": trace.plan,
            "gold_docs": trace.declared,
            "reason": trace.steps,
            "answer": trace.answer,
        }
        empty_tags = [tag for tag in self.tags if not values[tag]]
        return f"<{empty_tags[0]}> is empty or unreadable" if empty_tags else None


def _get_tag_content(text: str, tag: str) -> str:
    content, closing_tag, _ = text.partition(f"<{tag}>")[2].partition(f"</{tag}>")
    return content.strip().encode(errors="replace").decode() if closing_tag else ""


def _parse_document_numbers(text: str) -> list[int]:
    return parse_citations(text) if re.fullmatch(CITATION, text) else []
