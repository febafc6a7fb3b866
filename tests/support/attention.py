"""A CPU implementation of the variable-length FlashAttention operator."""

from itertools import pairwise

import torch

from components.models.prefix_tree import compute_causal_attention


def attend_spans(query, key, value, query_offsets, key_offsets, max_query, max_key, scale, **_):
    """Compute what FlashAttention defines: each span alone, with the mask aligned at its end."""
    outputs = []
    for queries, keys in zip(pairwise(query_offsets), pairwise(key_offsets), strict=True):
        q, k, v = query[slice(*queries)], key[slice(*keys)], value[slice(*keys)]
        assert len(q) <= max_query and len(k) <= max_key
        q, k, v = (tensor.transpose(0, 1)[None] for tensor in (q, k, v))
        outputs.append(compute_causal_attention(q, k, v, scale)[0])
    return (torch.cat(outputs),)
