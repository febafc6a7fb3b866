"""Linear layers for sampling: several that share an input, and their adapters, in one product."""

from typing import Any

import torch
from torch import Tensor, nn

MIN_PACKED_ROWS = 3  # from here on, oneDNN with prepacked weights is faster than BLAS
PACKING_HINT_ROWS = 16
RANK_ALIGNMENT = 16  # cuBLAS needs aligned row strides for its fast kernels


class InferenceLinear(nn.Module):
    """Computes the concatenated outputs of `layers`, which may have LoRA adapters.

    No weight of `layers` changes value. Frozen weights become views of the concatenated matrix,
    so it costs no memory. In fp32 on a CPU, adapters are merged into a copy. Elsewhere a merge
    would round them away or double the memory, so their A matrices are extra rows of the matrix,
    and one more product applies B. Tensors keep their addresses, as CUDA graphs require.
    """

    def __init__(self, layers: list[Any], dtype: torch.dtype) -> None:
        super().__init__()
        self._layers = layers
        weights = [_get_base_layer(layer).weight for layer in layers]
        self._widths = [len(weight) for weight in weights]
        self._width = sum(self._widths)
        rank = sum(layer.r["default"] for layer in layers if _has_adapter(layer))
        is_cpu_fp32 = weights[0].is_cpu and dtype == torch.float32
        self._can_pack = is_cpu_fp32 and torch.backends.mkldnn.is_available()
        self._is_merged = is_cpu_fp32 and rank > 0
        extra_rows = 0 if self._is_merged else rank + -rank % RANK_ALIGNMENT
        if len(layers) == 1 and not rank and weights[0].dtype == dtype:
            self._weight = weights[0].detach()
        else:
            shape = self._width + extra_rows, weights[0].shape[1]
            self._weight = weights[0].new_zeros(shape, dtype=dtype)
        self._lora_b = self._weight.new_zeros(self._width, extra_rows) if extra_rows else None
        has_bias = any(_get_base_layer(layer).bias is not None for layer in layers)
        self._bias = self._weight.new_zeros(len(self._weight)) if has_bias else None
        self.copied_bytes = 0
        for weight, rows in zip(weights, self._split_outputs(self._weight), strict=True):
            if not weight.requires_grad and weight.dtype == dtype and not self._is_merged:
                weight.data = rows.copy_(weight)
            elif rows.data_ptr() != weight.data_ptr():
                self.copied_bytes += rows.nbytes
        self.sync_weights()

    def _split_outputs(self, tensor: Tensor) -> tuple[Tensor, ...]:
        return tensor[: self._width].split(self._widths)

    def sync_weights(self) -> None:
        """Copy the current weights of `layers`, after an optimizer step."""
        self._packed_weight: Tensor | None = None
        rank_start = 0
        for index, (layer, rows) in enumerate(
            zip(self._layers, self._split_outputs(self._weight), strict=True)
        ):
            base = _get_base_layer(layer)
            if rows.data_ptr() != base.weight.data_ptr():
                rows.copy_(base.weight)
            if self._bias is not None and base.bias is not None:
                self._split_outputs(self._bias)[index].copy_(base.bias)
            if not _has_adapter(layer):
                continue
            lora_a, lora_b = layer.lora_A["default"].weight, layer.lora_B["default"].weight
            if self._lora_b is None:
                rows.addmm_(lora_b, lora_a, alpha=layer.scaling["default"])
            else:
                ranks = slice(rank_start, rank_start + len(lora_a))
                self._weight[self._width :][ranks] = lora_a
                target = self._split_outputs(self._lora_b)[index][:, ranks]
                torch.mul(lora_b, layer.scaling["default"], out=target)
                rank_start = ranks.stop

    def forward(self, inputs: Tensor) -> Tensor:
        """`inputs` has the shape [rows, features]. The result may have a larger row stride."""
        if self._can_pack and len(inputs) >= MIN_PACKED_ROWS:
            mkldnn = torch.ops.mkldnn
            if self._packed_weight is None:
                self._packed_weight = mkldnn._reorder_linear_weight(self._weight, PACKING_HINT_ROWS)
            return mkldnn._linear_pointwise(inputs, self._packed_weight, self._bias, "none", [], "")
        outputs = nn.functional.linear(inputs, self._weight, self._bias)
        if self._lora_b is None:
            return outputs
        return outputs[:, : self._width].addmm_(outputs[:, self._width :], self._lora_b.T)


def _get_base_layer(layer: Any) -> Any:
    return getattr(layer, "base_layer", layer)


def _has_adapter(layer: Any) -> bool:
    return "default" in getattr(layer, "lora_A", ())
