"""The base class of every template, and the fitting of a prompt to its token budget."""

import bisect
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from components.contract import PositiveInt, UserError
from components.formats.example_file import read_stored_examples
from components.generators.generator import Request
from components.models.chat import Messages
from components.records import Answer, Example, Step, Trace
from components.templates.relevance import rank_by_relevance

# An upper bound for any tokenizer on table text. A longer prompt is not tokenized to be measured.
MAX_CHARACTERS_PER_TOKEN = 12

# The limits that `Template.pattern` puts on a constrained output.
MAX_STEPS = 6
MAX_CITATIONS = 12
MAX_CHARACTERS = 240


def build_alternation(numbers: Iterable[int]) -> str:
    """Return a regular expression that matches any one of `numbers`."""
    return f"(?:{'|'.join(map(str, numbers))})"


def build_repetition(item: str, separator: str, max_count: int) -> str:
    """Return a regular expression for 1 to `max_count` of `item`, joined by `separator`."""
    return f"{item}(?:{separator}{item}){{0,{max_count - 1}}}"


class ParseError(ValueError):
    """An output is not in the template's format. `partial` holds the fields that did parse."""

    def __init__(self, message: str, partial: Trace | None = None) -> None:
        super().__init__(message)
        self.partial = partial or Trace([], "")


@dataclass(frozen=True)
class Prompt:
    messages: Messages
    visible_indices: Sequence[int]  # the zero-based indices of the rows or documents to cite
    is_truncated: bool

    def append_text(self, text: str) -> Messages:
        """Return a copy of `messages` with `text` appended to the last message."""
        *earlier, last = self.messages
        return [*earlier, {**last, "content": f"{last['content']}\n\n{text}"}]


@dataclass(kw_only=True)
class Template:
    """A prompt and output format. A subclass defines `instruction`, `task`, `parse`, `target`."""

    # If True, SFT keeps consecutive examples with equal evidence adjacent, so that a batch shares
    # their prompt. It shuffles only whole groups, from the second epoch on.
    keeps_order: ClassVar[bool] = False

    max_prompt_tokens: PositiveInt = 4096

    def instruction(self, example: Example) -> str:
        """Return the system message, which describes the output format."""
        raise NotImplementedError

    def task(self, example: Example, visible_indices: Sequence[int]) -> str:
        """Return the user message: the rows or documents at `visible_indices`, and the question."""
        raise NotImplementedError

    def parse(self, output: str) -> Trace:
        """Parse `output`. For any text, the only exception raised is ParseError."""
        raise NotImplementedError

    def target(self, trace: Trace) -> str:
        """Return the output that SFT trains on for `trace`."""
        raise NotImplementedError

    def convert_example(self, example: Example) -> Example:
        """Return `example` with its evidence and citations in the form that this template cites."""
        return example

    def parse_with_evidence(self, example: Example, output: str) -> Trace:
        """Parse `output`, and add the fields that depend on `example.evidence`."""
        return self.parse(output)

    def cast_vote(self, example: Example, output: str) -> tuple[Answer | None, float]:
        """Return the answer of `output`, or None, and its weight when several outputs vote."""
        try:
            return self.parse_with_evidence(example, output).answer, 1.0
        except ParseError:
            return None, 0.0

    @property
    def step_end(self) -> str | None:
        """The stop string that ends a step, or None if outputs cannot be generated stepwise."""
        return None

    def steps_so_far(self, example: Example, output: str) -> list[Step]:
        """Return the complete steps of the unfinished `output`."""
        raise NotImplementedError

    @property
    def format_name(self) -> str:
        """Stored with trained weights, so that a model is prompted in its training format."""
        return type(self).__name__.lower()

    def pattern(self, example: Example, visible_indices: Sequence[int]) -> str:
        """Return a regular expression for short outputs that cite only `visible_indices`."""
        raise UserError(
            f"The template '{self.format_name}' defines no `pattern` to constrain its citations. "
            "Use template=rsat."
        )

    def build_request(self, example: Example, prompt: Prompt) -> Request:
        """Return the generator's request. Override it to attach a tool or a grammar."""
        return Request(prompt.messages)

    def build_messages(self, example: Example, visible_indices: Sequence[int]) -> Messages:
        return [
            {"role": "system", "content": self.instruction(example)},
            {"role": "user", "content": self.task(example, visible_indices)},
        ]

    def build_prompt(
        self, example: Example, count_tokens: Callable[[Messages], int]
    ) -> Prompt | None:
        """Return the prompt with the most relevant items that fit in `max_prompt_tokens`.

        Return None if not even one row or document fits.
        """

        def exceeds_budget(indices: Sequence[int]) -> bool:
            messages = self.build_messages(example, indices)
            character_count = sum(len(message["content"]) for message in messages)
            return (
                character_count > MAX_CHARACTERS_PER_TOKEN * self.max_prompt_tokens
                or count_tokens(messages) > self.max_prompt_tokens
            )

        item_count = len(example.evidence.item_texts)
        # The first items are measured alone, so that a long table is never formatted in full.
        probe_counts = sorted({min(item_count, self.max_prompt_tokens), item_count})
        if not any(exceeds_budget(list(range(count))) for count in probe_counts):
            indices = list(range(item_count))
            return Prompt(self.build_messages(example, indices), indices, is_truncated=False)
        ranked = rank_by_relevance(example.evidence, example.question, self.max_prompt_tokens)
        visible_count = bisect.bisect_left(
            range(1, len(ranked)), True, key=lambda count: exceeds_budget(sorted(ranked[:count]))
        )
        if not visible_count:
            return None
        indices = sorted(ranked[:visible_count])
        return Prompt(self.build_messages(example, indices), indices, is_truncated=True)

    def read_examples(self, directory: Path) -> list[Example]:
        """Read the examples that a stage stored in `directory`, converted for this template."""
        return [self.convert_example(example) for example in read_stored_examples(directory)]
