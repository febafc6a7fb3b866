"""`activation_checkpointing=auto`: recomputes only the layers whose activations would not fit."""

from typing import Any

import torch

from components.models.memory import get_free_memory
from components.models.prefix_tree import PrefixTreeLayout

# Of the free memory. The rest covers the backward pass, the loss and errors of the estimate.
ACTIVATION_FRACTION = 0.65


class CheckpointPlanner:
    def __init__(self, model: Any, dtype: torch.dtype) -> None:
        """`model` must have activation checkpointing enabled. `dtype` is that of activations."""
        self._layers, self._device = model.get_decoder().layers, model.device
        config, head_size = model.config, self._layers[0].self_attn.head_dim
        hidden_size, intermediate_size = config.hidden_size, config.intermediate_size
        # The values that a layer saves for the backward pass, for each token.
        value_count = 4 * intermediate_size + 14 * hidden_size
        if any(isinstance(m, torch.nn.Dropout) and m.p for m in model.modules()):
            value_count += 2 * (intermediate_size + 6 * hidden_size)  # each adapter's own input
        self._token_bytes = value_count * dtype.itemsize
        self._key_bytes = 2 * config.num_key_value_heads * head_size * dtype.itemsize
        # Gradients and Adam's two moments are allocated only during the first step.
        self._state_bytes = 3 * sum(p.nbytes for p in model.parameters() if p.requires_grad)

    def select_layers(self, layout: PrefixTreeLayout) -> None:
        """Enable checkpointing in as few layers as the pass over `layout` needs."""
        layer_bytes = len(layout.token_ids) * self._token_bytes + layout.key_count * self._key_bytes
        budget = ACTIVATION_FRACTION * (get_free_memory(self._device) - self._state_bytes)
        self.set_stored_count(int(budget / layer_bytes))

    def set_stored_count(self, stored_count: int) -> None:
        """Store the activations of the last `stored_count` layers, which are freed first."""
        for index, layer in enumerate(reversed(self._layers)):
            layer.gradient_checkpointing = index >= stored_count
