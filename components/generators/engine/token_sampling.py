"""Chooses a token from each row of logits, as a function of one uniform random number."""

import torch
from torch import Tensor

from components.generators.generator import SamplingParams

CDF_BLOCK_SIZE = 256


def sample_tokens(logits: Tensor, draws: Tensor, params: SamplingParams) -> tuple[Tensor, Tensor]:
    """Return each row's token, and its log-probability at `temperature` before top-k and top-p."""
    logprobs = (logits / (params.temperature or 1)).log_softmax(-1)
    if params.temperature == 0:
        token_ids = logits.argmax(-1, keepdim=True)
    elif params.top_k == 0 and params.top_p == 1:
        token_ids = _sample_inverse_cdf(logprobs.exp(), draws)
    else:
        vocabulary_size = logits.shape[1]
        top_logprobs, top_ids = logprobs.topk(min(params.top_k or vocabulary_size, vocabulary_size))
        weights = top_logprobs.softmax(-1)
        weights.masked_fill_(weights.cumsum(-1) - weights >= params.top_p, 0)
        token_ids = top_ids.gather(1, _sample_inverse_cdf(weights, draws))
    return token_ids[:, 0], logprobs.gather(1, token_ids)[:, 0]


def _sample_inverse_cdf(weights: Tensor, draws: Tensor) -> Tensor:
    """Return the index at which each row's cumulative weight reaches the fraction `draws`.

    The search first selects a block and then an index in it, because a cumulative sum over a
    whole vocabulary is sequential.
    """
    padded = torch.nn.functional.pad(weights, (0, -weights.shape[1] % CDF_BLOCK_SIZE))
    blocks = padded.unflatten(1, (-1, CDF_BLOCK_SIZE))
    block_indices, fractions = _search_cumulative(blocks.sum(-1), draws[:, None])
    selected = blocks.take_along_dim(block_indices[..., None], dim=1)[:, 0]
    indices = block_indices * CDF_BLOCK_SIZE + _search_cumulative(selected, fractions)[0]
    return indices.clamp_(max=weights.shape[1] - 1)


def _search_cumulative(weights: Tensor, fractions: Tensor) -> tuple[Tensor, Tensor]:
    """Return the index that holds `fractions` of each row's total, and the fraction within it."""
    # Rounding in a parallel sum could otherwise select an index whose weight is 0.
    totals = weights.cumsum(-1).masked_fill_(weights == 0, 0).cummax(-1).values
    targets = fractions.clamp(1e-12, 1) * totals[:, -1:]
    indices = torch.searchsorted(totals, targets).clamp_(max=weights.shape[1] - 1)  # if NaN
    return indices, 1 - (totals.gather(1, indices) - targets) / weights.gather(1, indices)
