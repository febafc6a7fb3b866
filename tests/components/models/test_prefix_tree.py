"""The inputs of the variable-length attention call, as far as a CPU can check them."""

import torch

from components.models.prefix_tree import PrefixTreeLayout, compute_causal_attention
from tests.support.attention import attend_spans

PREFIX_AND_SUFFIX_LENGTHS = [(30, 5), (30, 7), (4, 9), (0, 3), (30, 0)]
SEQUENCES = [[*range(prefix), *[100 + n] * n] for prefix, n in PREFIX_AND_SUFFIX_LENGTHS]


def test_varlen_spans_give_the_attention_of_separate_sequences(monkeypatch):
    monkeypatch.setattr(torch.ops.aten, "_flash_attention_forward", attend_spans)
    layout = PrefixTreeLayout(SEQUENCES, use_varlen=True)
    torch.manual_seed(0)
    inputs = [torch.randn(1, heads, len(layout.token_ids), 8) for heads in (4, 2, 2)]
    actual = layout.attend(*inputs, 0.3)
    for indices in layout.token_indices:
        query, key, value = (tensor[:, :, indices] for tensor in inputs)
        expected = compute_causal_attention(query, key, value, 0.3)
        torch.testing.assert_close(actual[:, indices], expected)


def test_varlen_call_fits_the_operator_and_is_differentiable():
    layout = PrefixTreeLayout(SEQUENCES, use_varlen=True)
    shapes = [(1, heads, len(layout.token_ids), 8) for heads in (4, 2, 2)]
    inputs = [torch.empty(shape, device="meta").bfloat16().requires_grad_() for shape in shapes]
    gradients = torch.autograd.grad(layout.attend(*inputs, 0.3).sum(), inputs)
    assert [gradient.shape for gradient in gradients] == shapes
