"""The state of one completion during sampling: its tokens, tool calls and stop condition."""

import math
from dataclasses import dataclass, field
from random import Random

from components.generators.engine.logits_processors import RegexLogitsProcessor
from components.generators.generator import Completion, Request, SamplingParams
from components.models.chat import ChatTokenizer


@dataclass(frozen=True)
class SequenceGroup:
    """The samples of one prompt."""

    prompt: list[int]
    seeds: list[int]  # one for each sample, so that no sample depends on its batch
    request: Request = Request([])  # for `pattern`, `tool` and `return_token_texts`


@dataclass(eq=False)
class Sequence:
    group: SequenceGroup
    rng: Random
    params: SamplingParams
    chat: ChatTokenizer
    eos_token_ids: set[int]
    token_ids: list[int] = field(default_factory=list)
    logprobs: list[float] = field(default_factory=list)
    loss_mask: list[bool] = field(default_factory=list)  # False for the tokens of a tool result
    computed_count: int = 0  # the leading `token_ids` whose keys and values are stored
    draft: list[int] = field(default_factory=list)  # predicted tokens for the next pass to verify
    logits_processor: RegexLogitsProcessor | None = None
    is_stopped: bool = False
    _draws: list[float] = field(default_factory=list)
    _turn_start: int = 0  # the index after the last tool result

    @property
    def remaining_count(self) -> int:
        return self.params.max_new_tokens - len(self.token_ids)

    @property
    def is_finished(self) -> bool:
        return self.is_stopped or not self.remaining_count

    def get_draws(self) -> list[float]:
        """Return the uniform random numbers for the next token and for the one after each draft.

        Each position has a fixed number, so a draft cannot change which token is sampled there.
        """
        start = len(self.token_ids)
        end = start + len(self.draft) + 1
        while len(self._draws) < end:
            self._draws.append(self.rng.random())
        return self._draws[start:end]

    def accept_tokens(self, token_ids: list[int], logprobs: list[float]) -> None:
        """Append the tokens sampled for `get_draws`, up to the first one not in `draft`."""
        for token_id, logprob, draft_id in zip(
            token_ids, logprobs, [*self.draft, None], strict=True
        ):
            self.append_token(token_id, logprob)
            if self.is_finished or token_id != draft_id or not self.loss_mask[-1]:
                break
            self.computed_count += 1
        self.draft = []

    def append_token(self, token_id: int, logprob: float) -> None:
        """Append a sampled token and, if it completes the tool's trigger, the tool's result."""
        if not math.isfinite(logprob):
            raise FloatingPointError("the model's logits are not finite")
        self.token_ids.append(token_id)
        self.logprobs.append(logprob)
        self.loss_mask.append(True)
        self.is_stopped = token_id in self.eos_token_ids or any(
            map(self._ends_with, self.params.stop)
        )
        if self.is_stopped:
            return
        if self.logits_processor:
            self.logits_processor.consume_token(token_id)
        if (tool := self.group.request.tool) and self._ends_with(tool.trigger):
            result = tool.execute(self.chat.decode(self.token_ids).rpartition(tool.trigger)[0])
            result_ids = self.chat.encode_text(result or "")[: self.remaining_count]
            self.token_ids += result_ids
            self.logprobs += [0.0] * len(result_ids)
            self.loss_mask += [False] * len(result_ids)
            self.is_stopped, self._turn_start = not result, len(self.token_ids)

    def _ends_with(self, text: str) -> bool:
        """Return whether the last token completes `text`, which may end inside that token."""
        # `text` spans at most one token for each of its bytes.
        start = max(self._turn_start, len(self.token_ids) - len(text.encode()) - 1)
        return text in self.chat.decode(self.token_ids[start:])

    def build_completion(self) -> Completion:
        request = self.group.request
        text = full_text = self.chat.decode(self.token_ids)
        for stop in self.params.stop:
            text = text.partition(stop)[0]
        token_texts = None
        if request.return_token_texts:
            token_texts = [self.chat.decode([token_id]) for token_id in self.token_ids]
        return Completion(
            text=text,
            finish_reason="stop" if self.is_stopped else "length",
            token_ids=self.token_ids,
            logprobs=self.logprobs,
            token_texts=token_texts,
            loss_mask=self.loss_mask if request.tool else None,
            stop_suffix=full_text[len(text) :],
        )
