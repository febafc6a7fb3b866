"""Chooses the decoder for a model, and checks the CUDA path on that model before it is used."""

from functools import partial
from random import Random
from typing import Any

import torch

from components.generators.engine.cuda_fallback import try_cuda_path
from components.generators.engine.decoder import Decoder
from components.generators.engine.options import SamplerOptions
from components.generators.engine.padded_decoder import PaddedDecoder, run_original_model
from components.generators.engine.pool_decoder import CudaGraphDecoder, PoolDecoder
from components.generators.engine.sequence import Sequence, SequenceGroup
from components.generators.generator import SamplingParams
from components.models.chat import ChatTokenizer
from components.models.prefix_tree import uses_prefix_attention

CHECK_TEXT = " ".join(
    f"In {1990 + row}, the team won {row * 7 % 11} games and ranked {row % 4 + 1}."
    for row in range(7)
)
CHECK_TOKEN_COUNT = 16
# Limits on `measure_logprob_error`. Rounding stays well below them, and a wrong kernel does not.
MAX_LOGPROB_ERRORS = {torch.float32: 0.01, torch.bfloat16: 0.2}


def create_decoder(
    model: Any, chat: ChatTokenizer, dtype: torch.dtype, options: SamplerOptions
) -> Decoder:
    if not uses_prefix_attention(model):
        return PaddedDecoder(model, dtype, options)
    create_checked = partial(_create_checked_decoder, model, chat, dtype, options)
    decoder = try_cuda_path("sampling", options.decode, model.device, create_checked)
    return decoder or PoolDecoder(model, dtype, options)


def _create_checked_decoder(
    model: Any, chat: ChatTokenizer, dtype: torch.dtype, options: SamplerOptions
) -> Decoder:
    decoder = CudaGraphDecoder(model, dtype, options)
    error, limit = measure_logprob_error(decoder, model, chat, dtype), MAX_LOGPROB_ERRORS[dtype]
    if not error <= limit:  # also if it is NaN
        raise ValueError(
            f"its log-probabilities differ from the model's by {error:.3g}, above {limit}"
        )
    return decoder


def measure_logprob_error(
    decoder: Decoder, model: Any, chat: ChatTokenizer, dtype: torch.dtype
) -> float:
    """Compare a decode pass over the end of `CHECK_TEXT` with the model's own forward pass.

    Return the absolute difference of the log-probabilities, weighted by the probabilities and
    averaged over the positions.
    """
    token_ids = chat.encode_text(CHECK_TEXT)
    count = min(CHECK_TOKEN_COUNT, len(token_ids) - 1)
    group, params = SequenceGroup(token_ids[:-count], []), SamplingParams(count + 1)
    sequences = [Sequence(group, Random(0), params, chat, set()) for _ in range(2)]
    queue = decoder.prepare_queue([sequences])
    # The last sequence is the one whose tokens are not adjacent to the prompt in the pool.
    admitted, _ = decoder.prefill(queue, 0) or ([], None)
    sequence = admitted[-1]
    sequence.token_ids, sequence.draft = [token_ids[-count]], token_ids[len(group.prompt) + 1 :]
    actual = decoder.decode([sequence])[1].float().log_softmax(-1)
    decoder.reset()
    input_ids = torch.tensor([token_ids], device=model.device)
    output = run_original_model(model, dtype, input_ids=input_ids, logits_to_keep=count)
    expected = output.logits[0].float().log_softmax(-1)
    return ((actual - expected).abs() * expected.exp()).sum(-1).mean().item()
