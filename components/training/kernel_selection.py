"""Chooses the CUDA kernels of training passes, and checks each one before it is used.

A check compares a kernel's output and gradients, on random inputs in the loaded model's shapes
and dtype, with those of the plain implementation in fp32.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import torch
from torch import Tensor

from components.generators.engine.cuda_fallback import try_cuda_path
from components.generators.engine.options import DecodeMode
from components.models.prefix_tree import PrefixTreeLayout, supports_varlen_attention
from components.training.fused_lora import compute_rms_norm

# Two levels of shared prefixes, a one-token segment, and segments longer than a kernel's tile.
CHECK_SEQUENCES = [
    [*range(prefix_length), *[-suffix_length] * suffix_length]
    for prefix_length, suffix_length in [(150, 140), (150, 1), (40, 30), (0, 9)]
]
# Of a tensor's L2 norm. Rounding stays well below these limits, and a wrong mask does not.
MAX_RELATIVE_ERRORS = {torch.float32: 1e-3, torch.bfloat16: 0.03}


@dataclass(frozen=True)
class TrainingKernels:
    use_varlen: bool
    use_fused_norm: bool


def select_training_kernels(model: Any, dtype: torch.dtype, decode: DecodeMode) -> TrainingKernels:
    """`dtype` is that of the activations."""

    def is_usable(description: str, check: Callable[[Any, torch.dtype], bool]) -> bool:
        return bool(try_cuda_path(description, decode, model.device, partial(check, model, dtype)))

    return TrainingKernels(
        use_varlen=is_usable("attention in training", _check_varlen_attention),
        use_fused_norm=is_usable("RMS normalization in training", _check_fused_norm),
    )


def _check_varlen_attention(model: Any, dtype: torch.dtype) -> bool:
    """Return False if FlashAttention does not support `dtype` on the device of `model`."""
    config, attention = model.config, model.get_decoder().layers[0].self_attn
    varlen, plain = (PrefixTreeLayout(CHECK_SEQUENCES, use_varlen) for use_varlen in (True, False))
    shapes = [
        (1, len(plain.token_ids), head_count, attention.head_dim)
        for head_count in (config.num_attention_heads, *[config.num_key_value_heads] * 2)
    ]
    inputs = [tensor.transpose(1, 2) for tensor in _generate_tensors(shapes, model.device, dtype)]
    if not supports_varlen_attention(*inputs):
        return False
    _require_close_results(
        partial(varlen.attend, scale=attention.scaling),
        partial(plain.attend, scale=attention.scaling),
        inputs,
    )
    return True


def _check_fused_norm(model: Any, dtype: torch.dtype) -> bool:
    norm = model.get_decoder().norm
    inputs = _generate_tensors([(1, 16, model.config.hidden_size)], model.device, dtype)
    _require_close_results(
        partial(compute_rms_norm, norm), partial(type(norm).forward, norm), inputs
    )
    return True


def _generate_tensors(
    shapes: Sequence[tuple[int, ...]], device: torch.device, dtype: torch.dtype, seed: int = 0
) -> list[Tensor]:
    generator = torch.Generator().manual_seed(seed)  # the global state determines dropout masks
    return [torch.randn(shape, generator=generator).to(device, dtype) for shape in shapes]


@torch.enable_grad()
def _require_close_results(
    kernel: Callable[..., Tensor], reference: Callable[..., Tensor], inputs: list[Tensor]
) -> None:
    """Raise ValueError if the output or an input gradient of `kernel` differs from `reference`."""
    dtype, results = inputs[0].dtype, []
    for function, function_dtype in ((kernel, dtype), (reference, torch.float32)):
        leaves = [tensor.detach().to(function_dtype).requires_grad_() for tensor in inputs]
        output = function(*leaves)
        (output_gradient,) = _generate_tensors([output.shape], output.device, dtype, seed=1)
        results.append([output, *torch.autograd.grad(output, leaves, output_gradient.to(output))])
    for index, (actual, expected) in enumerate(zip(*results, strict=True)):
        error, limit = (
            ((actual - expected).norm() / expected.norm()).item(),
            MAX_RELATIVE_ERRORS[dtype],
        )
        if not error <= limit:  # also if it is NaN
            raise ValueError(
                f"its {'gradient' if index else 'output'} has a relative error of {error:.3g}, "
                f"above {limit}"
            )
