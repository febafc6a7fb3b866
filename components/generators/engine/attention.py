"""Attention over the KV pool in plain PyTorch: for prompts, and for decode passes.

A pass is one row of tokens, made of consecutive chunks that each continue one sequence. Queries
and outputs have the shape [tokens, heads, head size].
"""

from itertools import groupby
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.attention import sdpa_kernel
from torch.nn.functional import scaled_dot_product_attention

from components.generators.engine.kv_pool import PADDING_SLOT
from components.models.prefix_tree import SDPA_BACKENDS, compute_causal_attention


class Chunk(NamedTuple):
    """New tokens of one sequence. They see a shared span of the pool, and then a private one."""

    token_ids: list[int]
    shared_start: int
    shared_length: int
    private_start: int
    private_length: int  # including `token_ids`, which are its last tokens

    def list_rows(self) -> list[tuple[int, ...]]:
        """Return for each token: id, position, slot, `shared_start`, `shared_length`."""
        first_index = self.private_length - len(self.token_ids)
        return [
            (
                token_id,
                self.shared_length + index,
                self.private_start + index,
                self.shared_start,
                self.shared_length,
            )
            for index, token_id in enumerate(self.token_ids, first_index)
        ]


class PoolAttention:
    """The inputs of one pass. `rows` holds `Chunk.list_rows` of all its chunks."""

    def __init__(self, storage: Tensor, rows: Tensor) -> None:
        self.storage, self.rows = storage, rows
        self.token_ids, self.positions, self.slots = rows.T[:3]

    def attend(self, layer_index: int, query: Tensor, scale: float) -> Tensor:
        raise NotImplementedError


def build_rows(chunks: list[Chunk]) -> Tensor:
    return torch.tensor([row for chunk in chunks for row in chunk.list_rows()])


class PrefillAttention(PoolAttention):
    """One SDPA call for each chunk, which must have no shared span."""

    def __init__(self, storage: Tensor, chunks: list[Chunk]) -> None:
        super().__init__(storage, build_rows(chunks).to(storage.device))
        self._token_counts = [len(chunk.token_ids) for chunk in chunks]
        self._spans = [storage.narrow(3, c.private_start, c.private_length) for c in chunks]

    def attend(self, layer_index: int, query: Tensor, scale: float) -> Tensor:
        queries = query.transpose(0, 1)[None].split(self._token_counts, dim=2)
        outputs = []
        with sdpa_kernel(SDPA_BACKENDS):
            for chunk_query, span in zip(queries, self._spans, strict=True):
                keys, values = span[layer_index].split(1)
                outputs.append(compute_causal_attention(chunk_query, keys, values, scale)[0])
        return torch.cat(outputs)


class CpuDecodeAttention(PoolAttention):
    """Reads each span in place and once, then merges the two results by their log-sum-exp.

    The query heads of one key head are laid out as consecutive rows, so keys are not repeated.
    """

    def __init__(self, storage: Tensor, chunks: list[Chunk], group_size: int) -> None:
        super().__init__(storage, build_rows(chunks))
        self._shared_spans, self._private_spans = [], []
        for span, members in groupby(chunks, lambda c: (c.shared_start, c.shared_length)):
            row_count = group_size * sum(len(chunk.token_ids) for chunk in members)
            self._shared_spans.append((row_count, self._split_layers(*span), None))
        for chunk in chunks:
            token_count, mask = len(chunk.token_ids), None
            if token_count > 1:
                mask = storage.new_full((token_count, chunk.private_length), -torch.inf)
                mask = mask.triu_(chunk.private_length - token_count + 1)
                mask = mask.repeat_interleave(group_size, dim=0)
            layers = self._split_layers(chunk.private_start, chunk.private_length)
            self._private_spans.append((group_size * token_count, layers, mask))

    def _split_layers(self, start: int, length: int) -> list[tuple[Tensor, Tensor]]:
        keys, values = self.storage.narrow(3, start, length).split(1, dim=1)
        return list(zip(keys.unbind(), values.unbind(), strict=True))

    def attend(self, layer_index: int, query: Tensor, scale: float) -> Tensor:
        token_count, key_head_count = len(query), self.storage.shape[2]
        query = query.unflatten(1, (key_head_count, -1)).transpose(0, 1).flatten(1, 2)[None]
        results = []
        for spans in (self._shared_spans, self._private_spans):
            queries = query.split([row_count for row_count, _, _ in spans], dim=2)
            # Unlike the public function, this operator also returns the log-sum-exp.
            parts = [
                torch._scaled_dot_product_flash_attention_for_cpu(
                    span_query, *layers[layer_index], attn_mask=mask, scale=scale
                )
                for span_query, (_, layers, mask) in zip(queries, spans, strict=True)
            ]
            results += [torch.cat(tensors, dim=2) for tensors in zip(*parts, strict=True)]
        shared, shared_lse, private, private_lse = results
        private_weight = (private_lse - shared_lse).sigmoid_()[..., None].to(query.dtype)
        output = shared.lerp_(private, private_weight)[0]
        return output.unflatten(1, (token_count, -1)).transpose(0, 1).flatten(1, 2)


class PaddedDecodeAttention(PoolAttention):
    """Gathers the chunks into one padded batch. For accelerators without the Triton kernel."""

    def __init__(self, storage: Tensor, chunks: list[Chunk], group_size: int) -> None:
        device = storage.device
        super().__init__(storage, build_rows(chunks).to(device))
        columns = torch.tensor([(len(chunk.token_ids), *chunk[1:]) for chunk in chunks]).T[
            ..., None
        ]
        token_counts, shared_start, shared_length, private_start, private_length = columns
        lengths = shared_length + private_length
        key_positions = torch.arange(int(lengths.max()))
        key_slots = key_positions + torch.where(
            key_positions < shared_length, shared_start, private_start - shared_length
        )
        self._key_slots = key_slots.masked_fill(key_positions >= lengths, PADDING_SLOT).to(device)
        offsets = torch.arange(int(token_counts.max()))
        first_rows = token_counts.cumsum(0) - token_counts
        self._query_rows = (first_rows + offsets.minimum(token_counts - 1)).to(device)
        self._output_rows = (offsets < token_counts).flatten().nonzero()[:, 0].to(device)
        query_positions = self.positions[self._query_rows].repeat_interleave(group_size, dim=1)
        self._mask = key_positions.to(device) <= query_positions[:, None, :, None]

    def attend(self, layer_index: int, query: Tensor, scale: float) -> Tensor:
        keys, values = self.storage[layer_index][:, :, self._key_slots].transpose(1, 2)
        padded = query[self._query_rows].unflatten(2, (keys.shape[1], -1)).transpose(1, 2)
        with sdpa_kernel(SDPA_BACKENDS):
            output = scaled_dot_product_attention(
                padded.flatten(2, 3), keys, values, self._mask, scale=scale
            )
        output = output.unflatten(2, padded.shape[2:4]).transpose(1, 2)
        return output.reshape(-1, *query.shape[1:])[self._output_rows]
