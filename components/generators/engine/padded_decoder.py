"""Decodes any architecture with transformers' own cache, in left-padded static batches."""

from collections import deque
from typing import Any

import torch
from torch import Tensor

from components.generators.engine.decoder import (
    DEFAULT_BATCH_SIZE,
    DEFAULT_BATCH_TOKENS,
    Group,
    PassOutput,
)
from components.generators.engine.options import SamplerOptions
from components.generators.engine.sequence import Sequence


class PaddedDecoder:
    pass_cost: float | None = None
    memory_bytes = 0

    def __init__(self, model: Any, dtype: torch.dtype, options: SamplerOptions) -> None:
        self._model, self._dtype = model, dtype
        self.batch_size = options.batch_size or DEFAULT_BATCH_SIZE
        self.batch_tokens = options.batch_tokens or DEFAULT_BATCH_TOKENS
        self.reset()

    def reset(self) -> None:
        self._cache: Any = None
        self._rows: dict[Sequence, int] = {}

    def prepare_queue(self, groups: list[Group]) -> deque[Group]:
        """Prompts are not shared, so each sequence is queued alone, the longest prompt first."""
        sequences = [sequence for group in groups for sequence in group]
        return deque([s] for s in sorted(sequences, key=lambda s: -len(s.group.prompt)))

    def prefill(self, queue: deque[Group], running_count: int) -> PassOutput | None:
        if running_count:
            return None
        length = len(queue[0][0].group.prompt)
        count = min(len(queue), self.batch_size, max(1, self.batch_tokens // length))
        sequences = [queue.popleft()[0] for _ in range(count)]
        padded = [[-1] * (length - len(s.group.prompt)) + s.group.prompt for s in sequences]
        token_ids = torch.tensor(padded, device=self._model.device)
        self._mask = (token_ids >= 0).long()
        return sequences, self._compute_logits(sequences, token_ids.clamp(min=0))

    def decode(self, sequences: list[Sequence]) -> PassOutput:
        """Feed one token of each sequence. One that is inside a tool result gets no logits."""
        device = self._model.device
        if len(sequences) < len(self._mask):
            rows = torch.tensor([self._rows[sequence] for sequence in sequences], device=device)
            self._cache.reorder_cache(rows)
            self._mask = self._mask[rows]
        self._mask = torch.nn.functional.pad(self._mask, (0, 1), value=1)
        token_ids = [[sequence.token_ids[sequence.computed_count]] for sequence in sequences]
        logits = self._compute_logits(sequences, torch.tensor(token_ids, device=device))
        for sequence in sequences:
            sequence.computed_count += 1
        ready = [s for s in sequences if s.computed_count == len(s.token_ids)]
        return ready, logits[[self._rows[sequence] for sequence in ready]]

    def release_sequence(self, sequence: Sequence) -> None:
        del self._rows[sequence]
        if not self._rows:
            self.reset()

    def _compute_logits(self, sequences: list[Sequence], token_ids: Tensor) -> Tensor:
        self._rows = {sequence: row for row, sequence in enumerate(sequences)}
        positions = (self._mask.cumsum(1) - 1).clamp(min=0)[:, -token_ids.shape[1] :]
        output = run_original_model(
            self._model,
            self._dtype,
            input_ids=token_ids,
            attention_mask=self._mask,
            position_ids=positions,
            cache=self._cache,
            use_cache=True,
            logits_to_keep=1,
        )
        self._cache = output.cache
        return output.logits[:, -1]


def run_original_model(model: Any, dtype: torch.dtype, **inputs: Any) -> Any:
    """Call `model` with `dtype` arithmetic, also if it has fp32 weights for training."""
    with torch.autocast(model.device.type, dtype, enabled=dtype != model.dtype):
        return model(**inputs)
