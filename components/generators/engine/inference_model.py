"""A view of a causal language model for sampling, which reads and writes the KV pool.

The model's own decoder and layer classes run the forward pass, on shallow copies whose attention,
MLP and normalization modules are replaced by ones with fewer kernel launches. The original model
is not modified, and it can be trained between calls.
"""

import copy
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn

from components.generators.engine.attention import PoolAttention
from components.generators.engine.inference_linear import InferenceLinear
from components.models.prefix_tree import build_row_inputs


def rotate_and_store(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    cos: Tensor,
    sin: Tensor,
    storage: Tensor,
    slots: Tensor,
) -> Tensor:
    """Apply the rotary embedding, write keys and values to `slots`, and return the queries."""
    heads = torch.cat([query, key], dim=1)
    first_half, second_half = heads.chunk(2, dim=-1)
    paired = torch.cat([-second_half, first_half], dim=-1)
    rotated = (heads * cos[:, None]).addcmul_(paired, sin[:, None])
    query, key = rotated.split([query.shape[1], key.shape[1]], dim=1)
    storage.index_copy_(2, slots, torch.stack([key, value]).transpose(1, 2))
    return query


def apply_swiglu(projected: Tensor) -> Tensor:
    gate, up = projected.chunk(2, dim=-1)
    return nn.functional.silu(gate).mul_(up)


class InferenceNorm(nn.Module):
    def __init__(self, norm: Any) -> None:
        super().__init__()
        self._weight, self._epsilon = norm.weight.detach(), norm.variance_epsilon

    def forward(self, inputs: Tensor) -> Tensor:
        return torch.rms_norm(
            inputs, self._weight.shape, self._weight.to(inputs.dtype), self._epsilon
        )


class InferenceAttention(nn.Module):
    def __init__(self, attention: Any, dtype: torch.dtype, rotate: Callable[..., Tensor]) -> None:
        super().__init__()
        config = attention.config
        self.qkv = InferenceLinear([attention.q_proj, attention.k_proj, attention.v_proj], dtype)
        self.output = InferenceLinear([attention.o_proj], dtype)
        self._norms = [
            InferenceNorm(getattr(attention, name))
            for name in ("q_norm", "k_norm")
            if hasattr(attention, name)
        ]
        self._head_counts = [config.num_attention_heads, *[config.num_key_value_heads] * 2]
        self._head_size, self._scale = attention.head_dim, attention.scaling
        self._layer_index, self._rotate_and_store = attention.layer_idx, rotate

    def forward(
        self,
        hidden_states: Tensor,
        position_embeddings: tuple[Tensor, Tensor],
        layout: PoolAttention,
        **_: Any,
    ) -> tuple[Tensor, None]:
        heads = self.qkv(hidden_states[0]).unflatten(1, (-1, self._head_size))
        query, key, value = heads.split_with_sizes(self._head_counts, dim=1)
        if self._norms:
            query, key = self._norms[0](query), self._norms[1](key)
        (cos, sin), storage = position_embeddings, layout.storage[self._layer_index]
        query = self._rotate_and_store(query, key, value, cos[0], sin[0], storage, layout.slots)
        attended = layout.attend(self._layer_index, query, self._scale)
        return self.output(attended.flatten(1))[None], None


class InferenceMlp(nn.Module):
    def __init__(self, mlp: Any, dtype: torch.dtype, swiglu: Callable[[Tensor], Tensor]) -> None:
        super().__init__()
        self.gate_up = InferenceLinear([mlp.gate_proj, mlp.up_proj], dtype)
        self.down = InferenceLinear([mlp.down_proj], dtype)
        self._apply_swiglu = swiglu

    def forward(self, hidden_states: Tensor) -> Tensor:
        return self.down(self._apply_swiglu(self.gate_up(hidden_states[0])))[None]


class InferenceModel(nn.Module):
    @torch.inference_mode(False)  # the original model's frozen weights become views of these
    @torch.no_grad()
    def __init__(self, model: Any, dtype: torch.dtype, use_triton: bool) -> None:
        super().__init__()
        rotate, swiglu = rotate_and_store, apply_swiglu
        if use_triton:
            from components.generators.engine import kernels

            rotate, swiglu = kernels.rotate_and_store, kernels.apply_swiglu
        decoder = model.get_decoder()
        layers = [
            _replace_children(
                layer,
                self_attn=InferenceAttention(layer.self_attn, dtype, rotate),
                mlp=InferenceMlp(layer.mlp, dtype, swiglu),
                input_layernorm=InferenceNorm(layer.input_layernorm),
                post_attention_layernorm=InferenceNorm(layer.post_attention_layernorm),
            )
            for layer in decoder.layers
        ]
        self.decoder = _replace_children(
            decoder, layers=nn.ModuleList(layers), norm=InferenceNorm(decoder.norm)
        )
        self.lm_head = InferenceLinear([model.get_output_embeddings()], dtype)
        self._dtype = dtype
        self._linear_layers = [m for m in self.modules() if isinstance(m, InferenceLinear)]
        self.copied_bytes = sum(layer.copied_bytes for layer in self._linear_layers)

    def sync_weights(self) -> None:
        for layer in self._linear_layers:
            layer.sync_weights()

    def forward(self, attention: PoolAttention) -> Tensor:
        """Return the final hidden state of each token of the pass."""
        inputs = build_row_inputs(attention, attention.token_ids, attention.positions)
        embeddings = self.decoder.embed_tokens(inputs.pop("input_ids")).to(self._dtype)
        return self.decoder(inputs_embeds=embeddings, **inputs).last_hidden_state[0]


def _replace_children(module: nn.Module, **children: nn.Module) -> Any:
    """Return a shallow copy of `module` in evaluation mode, with some submodules replaced."""
    result = copy.copy(module)
    result._modules, result.training = module._modules | children, False
    return result
