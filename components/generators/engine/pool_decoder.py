"""Decodes over the KV pool with continuous batching: a group starts as soon as it fits."""

from collections import deque
from functools import partial
from heapq import nlargest
from itertools import accumulate, batched
from typing import Any

import torch
from torch import Tensor

from components.generators.engine.attention import (
    Chunk,
    CpuDecodeAttention,
    PaddedDecodeAttention,
    PrefillAttention,
    build_rows,
)
from components.generators.engine.cuda_graphs import ROW_BUCKETS, CudaGraphRunner
from components.generators.engine.decoder import DEFAULT_BATCH_SIZE, Group, PassOutput
from components.generators.engine.inference_model import InferenceModel
from components.generators.engine.kv_pool import Block, KvPool
from components.generators.engine.options import SamplerOptions
from components.generators.engine.sequence import Sequence
from components.models.batching import count_common_prefix
from components.models.memory import get_free_memory

MIN_SLOT_COUNT = 8192
MIN_SHARED_TOKENS = 32  # a prompt waits for the pass of an earlier one to reuse this many tokens


class PoolDecoder:
    """The plain PyTorch path."""

    uses_triton = False

    def __init__(self, model: Any, dtype: torch.dtype, options: SamplerOptions) -> None:
        config, self._device, self._dtype = model.config, model.device, dtype
        self._model = InferenceModel(model, dtype, self.uses_triton)
        head_size = model.get_decoder().layers[0].self_attn.head_dim
        self._slot_shape = config.num_hidden_layers, 2, config.num_key_value_heads, head_size
        self._group_size = config.num_attention_heads // config.num_key_value_heads
        self._is_cpu = self._device.type == "cpu"
        self._prefill_tokens = 1024 if self._is_cpu else 8192
        self.pass_cost: float | None = 6 if self._is_cpu else 150
        self.batch_size = options.batch_size or DEFAULT_BATCH_SIZE
        # The rest is for activations and logits, and on a CPU for other processes.
        memory = get_free_memory(self._device) * (0.25 if self._is_cpu else 0.6)
        slot_bytes = torch.Size(self._slot_shape).numel() * dtype.itemsize
        self.batch_tokens = options.batch_tokens or int(memory / slot_bytes)
        self._allocate_pool(1)

    @property
    def memory_bytes(self) -> int:
        return self._model.copied_bytes + self._pool.storage.nbytes

    def reset(self) -> None:
        self._pool.clear()
        self._locations.clear()
        self._model.sync_weights()

    def _allocate_pool(self, slot_count: int) -> None:
        *outer_shape, head_size = self._slot_shape
        self.__dict__.pop("_pool", None)  # frees its memory first
        self._pool = KvPool(
            torch.empty(*outer_shape, slot_count, head_size, dtype=self._dtype, device=self._device)
        )
        # Each running sequence's block, and the slot of its first new token.
        self._locations: dict[Sequence, tuple[Block, int]] = {}

    def prepare_queue(self, groups: list[Group]) -> deque[Group]:
        """Sort by prompt, so that common prefixes are adjacent, and grow the pool if necessary."""
        queue: deque[Group] = deque()
        for group in sorted(groups, key=lambda group: group[0].group.prompt):
            free_slots = self.batch_tokens - len(group[0].group.prompt)
            limit = max(1, min(self.batch_size, free_slots // group[0].params.max_new_tokens))
            queue.extend(map(list, batched(group, limit)))
        sizes = [_get_block_size(group) for group in queue]
        concurrent_count = -(-self.batch_size // min(map(len, queue)))
        demand = sum(nlargest(concurrent_count, sizes))
        if self._pool.slot_count <= max(min(demand, self.batch_tokens), *sizes):
            # Twice the demand leaves room for cached prefixes, and makes growth rare.
            slot_count = min(max(2 * demand, MIN_SLOT_COUNT), self.batch_tokens)
            self._allocate_pool(max(slot_count, *sizes) + 1)
        return queue

    def prefill(self, queue: deque[Group], running_count: int) -> PassOutput | None:
        admitted: list[tuple[Group, Block]] = []
        chunks: list[Chunk] = []
        while queue and running_count + len(queue[0]) <= self.batch_size:
            group, prompt = queue[0], queue[0][0].group.prompt
            if admitted and self._needs_next_pass(prompt, admitted[-1][0][0].group.prompt, chunks):
                break
            block = self._pool.allocate_block(prompt, _get_block_size(group), len(group))
            if block is None:
                break
            # The last token is always computed, for its logits.
            cached_count = self._pool.copy_prefix(prompt[:-1], block)
            chunks.append(Chunk(prompt[cached_count:], 0, 0, block.start, len(prompt)))
            admitted.append((queue.popleft(), block))
            running_count += len(group)
        if not admitted:
            return None
        hidden_states = self._model(PrefillAttention(self._pool.storage, chunks))
        sequences, chunk_indices = [], []
        for chunk_index, (group, block) in enumerate(admitted):
            self._pool.cache_sequence(group[0].group.prompt, block, block.start)
            for index, sequence in enumerate(group):
                offset = block.prompt_length + index * sequence.params.max_new_tokens
                self._locations[sequence] = block, block.start + offset
                sequences.append(sequence)
                chunk_indices.append(chunk_index)
        last_rows = [end - 1 for end in accumulate(len(chunk.token_ids) for chunk in chunks)]
        return sequences, self._model.lm_head(hidden_states[last_rows])[chunk_indices]

    def _needs_next_pass(self, prompt: list[int], previous: list[int], chunks: list[Chunk]) -> bool:
        """Return whether this pass is full, or computes a prefix that `prompt` can then copy."""
        cached_count = self._pool.count_cached_tokens(prompt)
        token_count = sum(len(chunk.token_ids) for chunk in chunks) + len(prompt) - cached_count
        shared_count = count_common_prefix(prompt, previous) - cached_count
        return token_count > self._prefill_tokens or shared_count >= MIN_SHARED_TOKENS

    def decode(self, sequences: list[Sequence]) -> PassOutput:
        chunks, sampled_rows, row_count = [], list[int](), 0
        for sequence in sequences:
            block, start = self._locations[sequence]
            token_ids = sequence.token_ids[sequence.computed_count :] + sequence.draft
            length = sequence.computed_count + len(token_ids)
            chunks.append(Chunk(token_ids, block.start, block.prompt_length, start, length))
            sequence.computed_count = len(sequence.token_ids)
            row_count += len(token_ids)
            sampled_rows += range(row_count - len(sequence.draft) - 1, row_count)
        hidden_states = self._compute_hidden_states(chunks)
        if len(sampled_rows) < row_count:  # tool results need no logits
            hidden_states = hidden_states[sampled_rows]
        return sequences, self._model.lm_head(hidden_states)

    def _compute_hidden_states(self, chunks: list[Chunk]) -> Tensor:
        attention = CpuDecodeAttention if self._is_cpu else PaddedDecodeAttention
        return self._model(attention(self._pool.storage, chunks, self._group_size))

    def release_sequence(self, sequence: Sequence) -> None:
        block, start = self._locations.pop(sequence)
        computed_ids = sequence.token_ids[: sequence.computed_count]
        self._pool.cache_sequence(sequence.group.prompt + computed_ids, block, start)
        self._pool.release_reference(block)


class CudaGraphDecoder(PoolDecoder):
    """The same with Triton kernels, replayed from CUDA graphs that live as long as the pool."""

    uses_triton = True

    def __init__(self, model: Any, dtype: torch.dtype, options: SamplerOptions) -> None:
        super().__init__(model, dtype, options)
        self.batch_size = options.batch_size or ROW_BUCKETS[-1]

    def _allocate_pool(self, slot_count: int) -> None:
        self.__dict__.pop("_graphs", None)  # they refer to the old pool
        super()._allocate_pool(slot_count)
        compute = partial(_compute_with_triton, self._model, self._pool.storage)
        self._graphs = CudaGraphRunner(compute, self._device)

    def _compute_hidden_states(self, chunks: list[Chunk]) -> Tensor:
        return self._graphs.run(build_rows(chunks))


def _compute_with_triton(model: InferenceModel, storage: Tensor, rows: Tensor) -> Tensor:
    from components.generators.engine.kernels import TritonDecodeAttention

    return model(TritonDecodeAttention(storage, rows))


def _get_block_size(group: Group) -> int:
    return len(group[0].group.prompt) + len(group) * group[0].params.max_new_tokens
