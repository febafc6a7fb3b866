"""Forward functions with fewer kernels than PEFT's and transformers', for training passes."""

from functools import partial
from typing import Any

import torch
from peft.tuners.lora import Linear
from torch import Tensor, nn


def fuse_layers(model: Any, use_fused_norm: bool) -> None:
    """Replace the `forward` of the LoRA layers of `model`, and optionally of its RMS norms."""
    norm_class = type(model.get_decoder().norm)
    for layer in model.modules():
        if type(layer) is Linear and type(layer.base_layer) is nn.Linear and not layer.lora_variant:
            layer.forward = partial(_compute_lora_linear, layer)
        elif use_fused_norm and type(layer) is norm_class:
            layer.forward = partial(compute_rms_norm, layer)


def _compute_lora_linear(layer: Any, inputs: Tensor) -> Tensor:
    """Add the adapter's output within its matrix product. PEFT makes three passes over it."""
    if layer.disable_adapters or layer.merged or layer.active_adapters != ["default"]:
        return Linear.forward(layer, inputs)
    rows = inputs.flatten(0, -2)
    outputs = layer.base_layer(rows)
    lora_a, lora_b = (
        matrices["default"].weight.to(outputs.dtype) for matrices in (layer.lora_A, layer.lora_B)
    )
    low_rank = nn.functional.linear(layer.lora_dropout["default"](rows), lora_a)
    outputs.addmm_(low_rank, lora_b.T, alpha=layer.scaling["default"])
    return outputs.unflatten(0, inputs.shape[:-1])


def compute_rms_norm(layer: Any, inputs: Tensor) -> Tensor:
    with torch.autocast("cuda", enabled=False):
        weight = layer.weight.to(inputs.dtype)
        return torch.rms_norm(inputs, weight.shape, weight, layer.variance_epsilon)
