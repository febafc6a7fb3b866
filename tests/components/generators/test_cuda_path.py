"""The CUDA decode path against the model's own forward pass.

Without a GPU, Triton's interpreter runs the kernels, and a direct call stands in for a graph.
"""

import pytest
import torch

from components.contract import UserError
from components.generators.engine import cuda_graphs
from components.generators.engine.attention import Chunk, CpuDecodeAttention, build_rows
from components.generators.engine.decoder_selection import create_decoder
from components.generators.engine.options import SamplerOptions
from components.generators.engine.pool_decoder import CudaGraphDecoder, PoolDecoder
from components.generators.engine.sampler import Sampler
from components.generators.generator import SamplingParams
from components.generators.local import LocalModel
from components.models.prefix_tree import PrefixTreeLayout
from components.training.kernel_selection import TrainingKernels, select_training_kernels
from tests.support.sampling import (
    GROUPS,
    QUESTIONS,
    assert_logprobs_match_model,
    build_request,
    get_token_ids,
    load_adapted_model,
    negate_adapter,
)

kernels = pytest.importorskip("components.generators.engine.kernels", reason="needs Triton")

HAS_GPU = torch.cuda.is_available()
DEVICE = "cuda" if HAS_GPU else "cpu"
pytestmark = pytest.mark.gpu if HAS_GPU else pytest.mark.slow
needs_gpu = pytest.mark.skipif(not HAS_GPU, reason="needs a CUDA device")


@pytest.fixture
def short_check(monkeypatch):
    """Keep the interpreter's work small."""
    if not HAS_GPU:
        monkeypatch.setattr(cuda_graphs.CudaGraphRunner, "_capture_graph", lambda _, call: call)
        monkeypatch.setattr(cuda_graphs, "ROW_BUCKETS", (2, 4))
        monkeypatch.setattr(kernels, "MAX_SPLIT_COUNT", 1)
        monkeypatch.setattr("components.generators.engine.decoder_selection.CHECK_TEXT", "a b c d")


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16] if HAS_GPU else [torch.float32])
@pytest.mark.parametrize("group_size, head_size", [(7, 128), (3, 24)])
def test_attention_kernel_equals_plain_attention(monkeypatch, dtype, group_size, head_size):
    monkeypatch.setattr(kernels, "MAX_SPLIT_COUNT", 4)
    torch.manual_seed(0)
    storage = torch.randn(1, 2, 2, 500, head_size)
    storage[:, 0] += 40  # Qwen's keys have a bias this large, which needs scores in fp32
    storage[:, :, :, 400:] = torch.nan  # unwritten slots must not be read
    chunks = [Chunk([0, 0, 0], 1, 300, 330, 70), Chunk([0], 310, 1, 320, 1)]
    storage, query = storage.to(dtype), torch.randn(4, 2 * group_size, head_size).to(dtype)
    expected = CpuDecodeAttention(storage.float(), chunks, group_size).attend(0, query.float(), 0.2)
    attention = kernels.TritonDecodeAttention(storage.to(DEVICE), build_rows(chunks).to(DEVICE))
    actual = attention.attend(0, query.to(DEVICE), 0.2).float().cpu()
    torch.testing.assert_close(actual, expected, rtol=0, atol=1e-3 if dtype.itemsize == 4 else 0.03)


def test_kernels_give_the_models_logprobs(policies, short_check):
    model, chat = load_adapted_model(policies["qwen3"], device=DEVICE)
    sampler = Sampler(model, chat, SamplerOptions("cuda_graphs"))
    results = sampler.sample(GROUPS[:1], SamplingParams(3, temperature=0.7))
    assert_logprobs_match_model(model, GROUPS[:1], results, 0.7)


def test_check_rejects_a_wrong_kernel(policies, short_check, monkeypatch, caplog):
    monkeypatch.setattr(kernels.TritonDecodeAttention, "attend", lambda _, layer, query, s: query)
    model, chat = load_adapted_model(
        policies["llama"], "bfloat16" if HAS_GPU else "float32", DEVICE
    )
    with torch.inference_mode():
        with pytest.raises(UserError, match="log-probabilities differ"):
            create_decoder(model, chat, model.dtype, SamplerOptions("cuda_graphs"))
        assert type(create_decoder(model, chat, model.dtype, SamplerOptions())) is PoolDecoder
    assert ("log-probabilities differ" in caplog.text) == HAS_GPU


@needs_gpu
@pytest.mark.parametrize("decode", ["auto", "eager"])
@pytest.mark.parametrize("dtype", ["float32", "bfloat16"])
@pytest.mark.parametrize("model_type", ["llama", "qwen2", "qwen3"])
def test_logprobs_follow_adapter_updates(policies, model_type, dtype, decode):
    model, chat = load_adapted_model(policies[model_type], dtype, "cuda")
    sampler = Sampler(model, chat, SamplerOptions(decode))
    for _ in range(3):
        results = sampler.sample(GROUPS, SamplingParams(60, temperature=0.7))
        assert_logprobs_match_model(model, GROUPS, results, 0.7)
        negate_adapter(model)
        sampler.invalidate_cache()
    assert sampler.statistics.draft_count
    assert isinstance(sampler._decoder, CudaGraphDecoder) == (decode == "auto")


@needs_gpu
@pytest.mark.parametrize("pattern", [None, r'(\{"step": "[a-z]{1,9}"\} ){3}'])
def test_greedy_fp32_output_equals_the_padded_decoders(policies, pattern):
    requests = [build_request(question, samples=70, pattern=pattern) for question in QUESTIONS]
    actual, expected = (
        LocalModel(name=policies["qwen2"], dtype="float32", **options).generate(
            requests, SamplingParams(50)
        )
        for options in ({"batch_size": 1000}, {"share_prompts": False})
    )
    assert get_token_ids(actual) == get_token_ids(expected)


@needs_gpu
def test_varlen_attention_gives_the_gradients_of_separate_sequences():
    prompt = list(range(300))
    sequences = [
        prompt[:n] + [n + 1000 + k] * k for n, k in [(300, 50), (300, 7), (40, 99), (0, 9)]
    ]
    token_count = len(PrefixTreeLayout(sequences).token_ids)
    torch.manual_seed(0)
    tensors = [torch.randn(1, heads, token_count, 64).bfloat16() for heads in (6, 2, 2)]
    weights, results = torch.randn(1, token_count, 6, 64), []
    for device, dtype in (("cuda", torch.bfloat16), ("cpu", torch.float32)):
        inputs = [tensor.to(device, dtype).requires_grad_() for tensor in tensors]
        layout = PrefixTreeLayout(sequences, use_varlen=device == "cuda")
        output = layout.attend(*inputs, 0.125).float().cpu()
        results.append([output, *torch.autograd.grad((output * weights).sum(), inputs)])
    for actual, expected in zip(*results, strict=True):
        assert (actual.float().cpu() - expected).norm() < 0.01 * expected.norm()


@needs_gpu
@pytest.mark.parametrize("dtype", ["float32", "bfloat16"])
@pytest.mark.parametrize("model_type", ["llama", "qwen2", "qwen3"])
def test_training_kernels_pass_their_checks(policies, model_type, dtype):
    model, _ = load_adapted_model(policies[model_type], dtype, "cuda")
    expected = TrainingKernels(use_varlen=dtype == "bfloat16", use_fused_norm=True)
    assert select_training_kernels(model, model.dtype, "cuda_graphs") == expected


@needs_gpu
def test_failed_capture_falls_back_to_the_plain_path(policies, monkeypatch, caplog):
    def synchronize_and_attend(self, layer_index, query, scale):
        query.sum().item()  # not allowed during a capture
        return attend(self, layer_index, query, scale)

    attend = kernels.TritonDecodeAttention.attend
    monkeypatch.setattr(kernels.TritonDecodeAttention, "attend", synchronize_and_attend)
    model, chat = load_adapted_model(policies["llama"], device="cuda")
    results = Sampler(model, chat, SamplerOptions()).sample(GROUPS, SamplingParams(9, 0.7))
    assert "Using decode=eager" in caplog.text
    assert_logprobs_match_model(model, GROUPS, results, 0.7)
    assert torch.rand(1, device="cuda") < 1  # the generator has left its capture state
