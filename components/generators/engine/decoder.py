"""What the sampler's scheduling loop needs from a model."""

from collections import deque
from typing import Protocol

from torch import Tensor

from components.generators.engine.sequence import Sequence

DEFAULT_BATCH_SIZE = 64
DEFAULT_BATCH_TOKENS = 65536

Group = list[Sequence]  # sequences with one prompt
# Sequences, and their logits: for each one, a row for its next token and one after each draft token
PassOutput = tuple[list[Sequence], Tensor]


class Decoder(Protocol):
    batch_size: int  # the most sequences that run at once
    batch_tokens: int  # the most tokens held at once, unless one sequence alone needs more
    pass_cost: float | None  # a pass's fixed time, in rows; None if drafts are not supported

    @property
    def memory_bytes(self) -> int:
        """The memory that is held between calls, beyond the model's own."""

    def prepare_queue(self, groups: list[Group]) -> deque[Group]:
        """Return `groups` in the order of admission, split so that each fits in a batch."""

    def prefill(self, queue: deque[Group], running_count: int) -> PassOutput | None:
        """Remove the first groups of `queue` and compute their prompts. None if none fits."""

    def decode(self, sequences: list[Sequence]) -> PassOutput:
        """Compute tokens from `computed_count` on, and `draft`, and advance `computed_count`."""

    def release_sequence(self, sequence: Sequence) -> None: ...

    def reset(self) -> None:
        """Discard all keys and values, and read the model's weights again."""
