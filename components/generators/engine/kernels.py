"""Triton kernels of the CUDA decode path. Each has a plain PyTorch counterpart that tests it.

Their launch shapes depend only on the number of rows, so they can be captured in a CUDA graph.
"""

import torch
import triton
import triton.language as tl
from torch import Tensor

from components.generators.engine.attention import PoolAttention

MAX_SPLIT_COUNT = 16
TARGET_PROGRAM_COUNT = 512  # a few for each multiprocessor
KEY_BLOCK_SIZE = 64
ACTIVATION_BLOCK_SIZE = 1024


@triton.jit
def _load_rotated(pointer, cos, sin, mask, dims, HEAD_SIZE: tl.constexpr):  # type: ignore[no-untyped-def]
    is_first_half = dims < HEAD_SIZE // 2
    value = tl.load(pointer + dims, mask=mask).to(tl.float32)
    paired = tl.load(pointer + (dims + HEAD_SIZE // 2) % HEAD_SIZE, mask=mask).to(tl.float32)
    return value * cos + tl.where(is_first_half, -paired, paired) * sin


@triton.jit
def _rotate_and_store(  # type: ignore[no-untyped-def]
    query, key, value, cos, sin, slots, output, storage,
    query_stride, key_stride, value_stride, slots_stride, head_stride,
    GROUP_SIZE: tl.constexpr, HEAD_SIZE: tl.constexpr,
    GROUP_BLOCK: tl.constexpr, HEAD_BLOCK: tl.constexpr,
):  # fmt: skip
    """One program for each token and key head."""
    row, key_head = tl.program_id(0).to(tl.int64), tl.program_id(1).to(tl.int64)
    key_head_count = tl.num_programs(1)
    members, dims = tl.arange(0, GROUP_BLOCK)[:, None], tl.arange(0, HEAD_BLOCK)[None, :]
    is_dim = dims < HEAD_SIZE
    row_cos = tl.load(cos + row * HEAD_SIZE + dims, mask=is_dim).to(tl.float32)
    row_sin = tl.load(sin + row * HEAD_SIZE + dims, mask=is_dim).to(tl.float32)

    heads, mask = key_head * GROUP_SIZE + members, is_dim & (members < GROUP_SIZE)
    source = query + row * query_stride + heads * HEAD_SIZE
    rotated = _load_rotated(source, row_cos, row_sin, mask, dims, HEAD_SIZE)
    tl.store(output + (row * key_head_count * GROUP_SIZE + heads) * HEAD_SIZE + dims, rotated, mask)

    target = storage + key_head * head_stride + tl.load(slots + row * slots_stride) * HEAD_SIZE
    source = key + row * key_stride + key_head * HEAD_SIZE
    keys = _load_rotated(source, row_cos, row_sin, is_dim, dims, HEAD_SIZE)
    tl.store(target + dims, keys, is_dim)
    values = tl.load(value + row * value_stride + key_head * HEAD_SIZE + dims, mask=is_dim)
    tl.store(target + key_head_count.to(tl.int64) * head_stride + dims, values, is_dim)


def rotate_and_store(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    cos: Tensor,
    sin: Tensor,
    storage: Tensor,
    slots: Tensor,
) -> Tensor:
    """See `inference_model.rotate_and_store`."""
    (row_count, head_count, head_size), key_head_count = query.shape, key.shape[1]
    group_size, output = head_count // key_head_count, query.new_empty(query.shape)
    _rotate_and_store[row_count, key_head_count](
        query, key, value, cos, sin, slots, output, storage,
        query.stride(0), key.stride(0), value.stride(0), slots.stride(0), storage.stride(1),
        group_size, head_size,
        triton.next_power_of_2(group_size), triton.next_power_of_2(head_size),
    )  # fmt: skip
    return output


@triton.jit
def _apply_swiglu(projected, output, row_stride, width, BLOCK: tl.constexpr):  # type: ignore[no-untyped-def]
    row, columns = tl.program_id(0).to(tl.int64), tl.program_id(1) * BLOCK + tl.arange(0, BLOCK)
    mask, source = columns < width, projected + row * row_stride + columns
    gate, up = tl.load(source, mask).to(tl.float32), tl.load(source + width, mask).to(tl.float32)
    tl.store(output + row * width + columns, gate * tl.sigmoid(gate) * up, mask)


def apply_swiglu(projected: Tensor) -> Tensor:
    """Return silu(gate) * up, where `projected` holds the two side by side."""
    row_count, width = len(projected), projected.shape[1] // 2
    output = projected.new_empty(row_count, width)
    grid = row_count, triton.cdiv(width, ACTIVATION_BLOCK_SIZE)
    _apply_swiglu[grid](projected, output, projected.stride(0), width, ACTIVATION_BLOCK_SIZE)
    return output


@triton.jit
def _attend_split(  # type: ignore[no-untyped-def]
    query, storage, rows, partial_outputs, partial_lse, scale, head_stride,
    GROUP_SIZE: tl.constexpr, HEAD_SIZE: tl.constexpr,
    GROUP_BLOCK: tl.constexpr, HEAD_BLOCK: tl.constexpr, KEY_BLOCK: tl.constexpr,
):  # fmt: skip
    """One program for each row, key head and range of key positions, with an online softmax."""
    row, key_head, split = tl.program_id(0), tl.program_id(1), tl.program_id(2)
    key_head_count, split_count = tl.num_programs(1), tl.num_programs(2)
    fields = rows + row * 5  # see `Chunk.list_rows`
    position, slot = tl.load(fields + 1).to(tl.int32), tl.load(fields + 2).to(tl.int32)
    shared_start, shared_length = tl.load(fields + 3).to(tl.int32), tl.load(fields + 4).to(tl.int32)
    split_length = tl.cdiv(position + 1, split_count * KEY_BLOCK) * KEY_BLOCK
    split_end = tl.minimum(split * split_length + split_length, position + 1)

    members, dims = tl.arange(0, GROUP_BLOCK), tl.arange(0, HEAD_BLOCK)[None, :]
    heads = (row * key_head_count + key_head) * GROUP_SIZE + members
    query_mask = (members < GROUP_SIZE)[:, None] & (dims < HEAD_SIZE)
    queries = tl.load(query + heads[:, None] * HEAD_SIZE + dims, query_mask, other=0.0)
    key_base = storage + key_head.to(tl.int64) * head_stride
    value_base = key_base + key_head_count.to(tl.int64) * head_stride

    max_score = tl.full([GROUP_BLOCK], -1e30, tl.float32)
    denominator = tl.full([GROUP_BLOCK], 1e-30, tl.float32)  # not 0, since a split may be empty
    numerator = tl.zeros([GROUP_BLOCK, HEAD_BLOCK], tl.float32)
    for block_start in range(split * split_length, split_end, KEY_BLOCK):
        positions = block_start + tl.arange(0, KEY_BLOCK)
        slots = positions + tl.where(positions < shared_length, shared_start, slot - position)
        is_visible = positions < split_end
        offsets = slots[:, None].to(tl.int64) * HEAD_SIZE + dims
        mask = is_visible[:, None] & (dims < HEAD_SIZE)
        keys = tl.load(key_base + offsets, mask, other=0.0)
        values = tl.load(value_base + offsets, mask, other=0.0)
        scores = tl.dot(queries, tl.trans(keys), input_precision="ieee") * scale
        scores = tl.where(is_visible[None, :], scores, -float("inf"))
        previous_max, max_score = max_score, tl.maximum(max_score, tl.max(scores, 1))
        decay, weights = tl.exp(previous_max - max_score), tl.exp(scores - max_score[:, None])
        denominator = denominator * decay + tl.sum(weights, 1)
        numerator *= decay[:, None]
        numerator += tl.dot(weights.to(values.dtype), values, input_precision="ieee")

    indices = heads * split_count + split
    outputs = numerator / denominator[:, None]
    tl.store(partial_outputs + indices[:, None] * HEAD_SIZE + dims, outputs, query_mask)
    tl.store(partial_lse + indices, max_score + tl.log(denominator), members < GROUP_SIZE)


@triton.jit(do_not_specialize=["split_count"])
def _merge_splits(  # type: ignore[no-untyped-def]
    partial_outputs, partial_lse, output, split_count,
    HEAD_SIZE: tl.constexpr, HEAD_BLOCK: tl.constexpr, SPLIT_BLOCK: tl.constexpr,
):  # fmt: skip
    head, splits, dims = tl.program_id(0), tl.arange(0, SPLIT_BLOCK), tl.arange(0, HEAD_BLOCK)
    indices, is_split = head * split_count + splits, splits < split_count
    lse = tl.load(partial_lse + indices, is_split, other=-float("inf"))
    weights = tl.exp(lse - tl.max(lse, 0))
    mask = is_split[:, None] & (dims < HEAD_SIZE)[None, :]
    parts = tl.load(partial_outputs + indices[:, None] * HEAD_SIZE + dims[None, :], mask, other=0.0)
    merged = tl.sum(parts * weights[:, None], 0) / tl.sum(weights, 0)
    tl.store(output + head * HEAD_SIZE + dims, merged, dims < HEAD_SIZE)


class TritonDecodeAttention(PoolAttention):
    """Reads everything that varies between passes from `rows`, on the device."""

    def attend(self, layer_index: int, query: Tensor, scale: float) -> Tensor:
        storage, (row_count, head_count, head_size) = self.storage[layer_index], query.shape
        key_head_count = storage.shape[1]
        group_size = head_count // key_head_count
        split_count = min(MAX_SPLIT_COUNT, -(-TARGET_PROGRAM_COUNT // (row_count * key_head_count)))
        # `tl.dot` needs at least 16 in each dimension.
        group_block, head_block = (
            max(16, triton.next_power_of_2(size)) for size in (group_size, head_size)
        )
        partial_lse = query.new_empty(row_count, head_count, split_count, dtype=torch.float32)
        partial_outputs = partial_lse.new_empty(*partial_lse.shape, head_size)
        _attend_split[row_count, key_head_count, split_count](
            query, storage, self.rows, partial_outputs, partial_lse, scale, storage.stride(1),
            group_size, head_size, group_block, head_block, KEY_BLOCK_SIZE, num_stages=2,
        )  # fmt: skip
        output = torch.empty_like(query)
        _merge_splits[(row_count * head_count,)](
            partial_outputs, partial_lse, output, split_count,
            head_size, head_block, MAX_SPLIT_COUNT,
        )  # fmt: skip
        return output
