"""Attention for training passes in which sequences share one copy of their common prefixes.

The model's own forward pass runs on a single row of tokens. A `PrefixTreeLayout`, passed as the
keyword `layout`, defines which tokens attend to which. Without it, attention is transformers' SDPA.
"""

from collections import defaultdict
from collections.abc import Sequence
from itertools import accumulate
from typing import Any

import torch
from torch import Tensor
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.nn.attention.bias import causal_lower_right
from torch.nn.functional import scaled_dot_product_attention
from transformers import AttentionInterface, AttentionMaskInterface
from transformers.integrations.sdpa_attention import sdpa_attention_forward
from transformers.masking_utils import sdpa_mask

from components.models.batching import count_common_prefix

PREFIX_ATTENTION = "footnote_shared"
# Architectures whose tokens interact only through full causal attention, and which are tested.
SHARING_MODEL_TYPES = ("llama", "qwen2", "qwen3")
# cuDNN is excluded: it builds a plan for every new shape, and here shapes rarely repeat.
SDPA_BACKENDS = [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]
MIN_SHARED_TOKENS = 3  # a shorter common prefix is not worth a segment


def find_sharing_obstacle(model: Any) -> str | None:
    """Return the reason why `model` cannot share prefixes, or None if it can."""
    config = model.config
    if config.model_type not in SHARING_MODEL_TYPES:
        return f"model_type={config.model_type} is not one of {', '.join(SHARING_MODEL_TYPES)}"
    if config.hidden_act != "silu":
        return f"hidden_act={config.hidden_act} is not silu"
    if set(getattr(config, "layer_types", None) or []) - {"full_attention"}:
        return "the model has sliding-window layers"
    if (rope_type := config.rope_parameters.get("rope_type")) in ("dynamic", "longrope"):
        return f"rope_type={rope_type} depends on the batch"
    return None


def uses_prefix_attention(model: Any) -> bool:
    return model.config._attn_implementation == PREFIX_ATTENTION


def build_row_inputs(layout: object, token_ids: Tensor, positions: Tensor) -> dict[str, Any]:
    return {
        "input_ids": token_ids[None],
        "position_ids": positions[None],
        # transformers passes a 4D mask through, where it would otherwise build a square one.
        "attention_mask": token_ids.new_empty(1, 1, 1, 0),
        "use_cache": False,
        "layout": layout,
    }


def compute_causal_attention(query: Tensor, key: Tensor, value: Tensor, scale: float) -> Tensor:
    """Map [1, heads, tokens, size] to [1, tokens, heads, size]. The queries are the last tokens."""
    is_square = query.shape[2] == key.shape[2]
    mask = None if is_square else causal_lower_right(query.shape[2], key.shape[2])
    return scaled_dot_product_attention(
        query, key, value, mask, is_causal=is_square, scale=scale, enable_gqa=True
    ).transpose(1, 2)


def supports_varlen_attention(query: Tensor, key: Tensor, value: Tensor) -> bool:
    return query.is_cuda and torch.backends.cuda.can_use_flash_attention(
        torch.backends.cuda.SDPAParams(query, key, value, None, 0.0, True, True)
    )


class PrefixTreeLayout:
    """A trie of `sequences`, stored in one row. A segment attends to itself and its ancestors."""

    def __init__(self, sequences: Sequence[list[int]], use_varlen: bool = False) -> None:
        """`use_varlen` replaces an SDPA call for each segment by one FlashAttention call."""
        self._use_varlen = use_varlen
        self.token_ids: list[int] = []
        self.positions: list[int] = []
        self.token_indices: list[list[int]] = [[] for _ in sequences]  # into the row
        self._query_lengths: list[int] = []
        self._key_lengths: list[int] = []
        self._parents: list[int | None] = []
        self._varlen_inputs: tuple[Tensor, Tensor, Tensor] | None = None
        pending: list[tuple[list[int], int, int | None]] = [([*range(len(sequences))], 0, None)]
        while pending:
            members, start, parent = pending.pop()
            branches = defaultdict(list)
            for member in members:
                if prefix := tuple(sequences[member][start : start + MIN_SHARED_TOKENS]):
                    branches[prefix].append(member)
            for branch in branches.values():
                suffixes = [sequences[member][start:] for member in branch]
                length = count_common_prefix(min(suffixes), max(suffixes))
                row_start = len(self.token_ids)
                for member in branch:
                    self.token_indices[member] += range(row_start, row_start + length)
                self.token_ids += suffixes[0][:length]
                self.positions += range(start, start + length)
                self._query_lengths.append(length)
                self._key_lengths.append(start + length)
                self._parents.append(parent)
                pending.append((branch, start + length, len(self._parents) - 1))

    @property
    def key_count(self) -> int:
        """The keys that attention copies in each layer: each segment's own and its ancestors'."""
        return sum(self._key_lengths)

    def build_inputs(self, device: torch.device) -> dict[str, Any]:
        token_ids, positions = torch.tensor([self.token_ids, self.positions], device=device)
        return build_row_inputs(self, token_ids, positions)

    def attend(self, query: Tensor, key: Tensor, value: Tensor, scale: float) -> Tensor:
        """Map [1, heads, tokens, size] to [1, tokens, heads, size]."""
        if self._use_varlen:
            return self._attend_varlen(query, key, value, scale)
        segments = [tensor.split(self._query_lengths, dim=2) for tensor in (query, key, value)]
        outputs = []
        visible: dict[int, tuple[Tensor, Tensor]] = {}
        with sdpa_kernel(SDPA_BACKENDS):
            for index, (parent, q, k, v) in enumerate(zip(self._parents, *segments, strict=True)):
                if parent is not None:
                    parent_keys, parent_values = visible[parent]
                    k, v = torch.cat([parent_keys, k], 2), torch.cat([parent_values, v], 2)
                if index in self._parents:
                    visible[index] = k, v
                outputs.append(compute_causal_attention(q, k, v, scale))
        return torch.cat(outputs, dim=1)

    def _attend_varlen(self, query: Tensor, key: Tensor, value: Tensor, scale: float) -> Tensor:
        """Make one FlashAttention call in which each segment is a sequence."""
        self._varlen_inputs = self._varlen_inputs or self._build_varlen_inputs(query.device)
        key_indices, query_offsets, key_offsets = self._varlen_inputs
        query, key, value = (tensor[0].transpose(0, 1) for tensor in (query, key, value))
        # `varlen_attn` may dispatch to cuDNN. This operator always aligns the causal mask with
        # the last key, as segments with ancestors require.
        output, *_ = torch.ops.aten._flash_attention_forward(
            query,
            key.index_select(0, key_indices),
            value.index_select(0, key_indices),
            query_offsets,
            key_offsets,
            max(self._query_lengths),
            max(self._key_lengths),
            dropout_p=0.0,
            is_causal=True,
            return_debug_mask=False,
            scale=scale,
        )
        return output[None]

    def _build_varlen_inputs(self, device: torch.device) -> tuple[Tensor, Tensor, Tensor]:
        key_indices = list(torch.arange(len(self.token_ids)).split(self._query_lengths))
        for index, parent in enumerate(self._parents):  # a parent precedes its children
            if parent is not None:
                key_indices[index] = torch.cat([key_indices[parent], key_indices[index]])
        offsets = [
            [0, *accumulate(lengths)] for lengths in (self._query_lengths, self._key_lengths)
        ]
        query_offsets, key_offsets = torch.tensor(offsets, dtype=torch.int32, device=device)
        return torch.cat(key_indices).to(device), query_offsets, key_offsets


def _compute_attention(
    module: Any,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attention_mask: Tensor | None,
    layout: PrefixTreeLayout | None = None,
    **options: Any,
) -> tuple[Tensor, None]:
    if layout is None:
        return sdpa_attention_forward(module, query, key, value, attention_mask, **options)
    query, key = query.to(value.dtype), key.to(value.dtype)  # under autocast, RoPE gives fp32
    return layout.attend(query, key, value, options["scaling"]), None


AttentionInterface.register(PREFIX_ATTENTION, _compute_attention)
AttentionMaskInterface.register(PREFIX_ATTENTION, sdpa_mask)
