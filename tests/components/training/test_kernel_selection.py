"""The start-up checks of the training kernels, with a CPU implementation of FlashAttention."""

import pytest
import torch

from components.contract import UserError
from components.generators.engine.cuda_fallback import try_cuda_path
from components.training import kernel_selection
from components.training.kernel_selection import TrainingKernels, select_training_kernels
from tests.support.attention import attend_spans
from tests.support.sampling import load_adapted_model


@pytest.fixture(autouse=True)
def simulate_cuda(monkeypatch):
    def try_on_cuda(description, decode, device, create_checked):
        return try_cuda_path(description, decode, torch.device("cuda"), create_checked)

    monkeypatch.setattr(kernel_selection, "try_cuda_path", try_on_cuda)
    monkeypatch.setattr(kernel_selection, "supports_varlen_attention", lambda *_: True)
    monkeypatch.setattr(torch.ops.aten, "_flash_attention_forward", attend_spans)


@pytest.fixture(scope="module")
def model(policies):
    return load_adapted_model(policies["qwen3"])[0]


def attend_without_ancestors(query, key, value, query_offsets, key_offsets, *lengths, **options):
    return attend_spans(query, key, value, query_offsets, query_offsets, *lengths, **options)


def attend_with_wrong_gradient(query, key, *arguments, **options):
    return attend_spans(query, 2 * key - key.detach(), *arguments, **options)


def attend_with_nan_output(*arguments, **options):
    return (attend_spans(*arguments, **options)[0] * torch.nan,)


def raise_kernel_error(*arguments, **options):
    raise RuntimeError("no kernel image is available")


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_correct_kernels_are_selected_without_side_effects(model, dtype, caplog):
    random_state = torch.get_rng_state()
    assert select_training_kernels(model, dtype, "auto") == TrainingKernels(True, True)
    assert torch.equal(torch.get_rng_state(), random_state)
    assert all(parameter.grad is None for parameter in model.parameters())
    assert not caplog.text


def test_eager_selects_no_kernel(model):
    assert select_training_kernels(model, torch.float32, "eager") == TrainingKernels(False, False)


@pytest.mark.parametrize(
    "operator, reason",
    [
        (attend_without_ancestors, "output has a relative error"),
        (attend_with_wrong_gradient, "gradient has a relative error"),
        (attend_with_nan_output, "relative error of nan"),
        (raise_kernel_error, "no kernel image"),
    ],
)
def test_faulty_attention_is_rejected(model, operator, reason, monkeypatch, caplog):
    monkeypatch.setattr(torch.ops.aten, "_flash_attention_forward", operator)
    assert select_training_kernels(model, torch.bfloat16, "auto") == TrainingKernels(False, True)
    assert "attention in training" in caplog.text and reason in caplog.text
    with pytest.raises(UserError, match=reason):
        select_training_kernels(model, torch.bfloat16, "cuda_graphs")


@pytest.mark.parametrize("operator", [lambda inputs, *_: 2 * inputs, raise_kernel_error])
def test_faulty_normalization_is_rejected(model, operator, monkeypatch, caplog):
    monkeypatch.setattr(torch, "rms_norm", operator)
    assert select_training_kernels(model, torch.float32, "auto") == TrainingKernels(True, False)
    assert "RMS normalization in training" in caplog.text
