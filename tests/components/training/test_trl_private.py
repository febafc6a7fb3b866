"""The packed passes must give stock TRL's loss and gradients."""

from dataclasses import dataclass

import pytest
import torch
from datasets import Dataset
from peft import LoraConfig, get_peft_model
from transformers import AutoModelForCausalLM, TrainerCallback
from trl import GRPOConfig, GRPOTrainer, SFTConfig, SFTTrainer
from trl.kernels import chunked_logprob

from components.generators.engine.options import SamplerOptions
from components.generators.engine.sampler import Sampler
from components.generators.engine.sequence import SequenceGroup
from components.generators.generator import Completion
from components.generators.local import LocalModel
from components.training import activation_memory
from components.training.kernel_selection import TrainingKernels
from components.training.trl_private import PackedSftTrainer, SharedPromptGrpoTrainer
from tests.support.sampling import record_pass_sizes

pytestmark = pytest.mark.slow

COMMON_PREFIX = [5, 6, 7]
PROMPTS = [[*COMMON_PREFIX, *range(10, 47)], [*COMMON_PREFIX, *range(100, 109)]]
COMPLETIONS = [
    [[*range(200 + index, 200 + index + length - 1), 2] for index, length in enumerate(lengths)]
    for lengths in ([1, 9, 4, 16], [12, 2, 2, 7])
]
REWARDS = [[2, 1, 0, 5], [0, 1, 3, 7]]


class StockGrpoTrainer(GRPOTrainer):
    def _tokenize_prompts(self, prompts):
        return [PROMPTS[int(prompt)] for prompt in prompts], None

    def _generate_single_turn(self, prompt_ids, images, num_generations):
        rows = enumerate(prompt_ids)
        return [COMPLETIONS[PROMPTS.index(prompt)][row % 4] for row, prompt in rows], None, None


@pytest.fixture(autouse=True)
def fixed_completions(monkeypatch):
    def sample(self, groups, params):
        return [
            [Completion("", "stop", ids) for ids in COMPLETIONS[PROMPTS.index(group.prompt)]]
            for group in groups
        ]

    monkeypatch.setattr(Sampler, "sample", sample)


@dataclass
class TrainerFactory:
    """Builds Footnote's trainer and the stock one, with equal models and settings."""

    checkpoint: LocalModel
    output_directory: str

    def build_arguments(self, is_stock, config_class, rows_per_pass=4, **settings):
        if is_stock:
            model = AutoModelForCausalLM.from_pretrained(self.checkpoint.name)
        else:
            model = self.checkpoint.load_causal_lm(for_training=True)
        torch.manual_seed(0)
        config = config_class(
            output_dir=self.output_directory,
            per_device_train_batch_size=rows_per_pass,
            gradient_accumulation_steps=8 // rows_per_pass,
            max_steps=1,
            max_grad_norm=0,
            logging_steps=1,
            save_strategy="no",
            use_cpu=self.checkpoint.device == "cpu",
            bf16=self.checkpoint.device == "cuda",
            **settings,
        )
        lora = LoraConfig(task_type="CAUSAL_LM", target_modules="all-linear")
        tokenizer = self.checkpoint.chat.tokenizer
        return {
            "model": get_peft_model(model.cpu(), lora),
            "args": config,
            "processing_class": tokenizer,
        }

    def build_grpo_trainers(self, rewards=REWARDS, batch_size=None, **settings):
        def compute_rewards(prompts, **_):
            return [rewards[int(prompt)][row % 4] for row, prompt in enumerate(prompts)]

        packed, stock = (
            self.build_arguments(is_stock, GRPOConfig, num_generations=4, **settings)
            | {
                "reward_funcs": compute_rewards,
                "train_dataset": Dataset.from_dict({"prompt": ["0", "1"]}),
            }
            for is_stock in (False, True)
        )
        groups = [SequenceGroup(prompt, []) for prompt in PROMPTS]
        options = SamplerOptions(batch_size=batch_size)
        return (
            SharedPromptGrpoTrainer(groups, self.checkpoint.chat, options, **packed),
            StockGrpoTrainer(**stock),
        )

    def build_sft_trainers(self, masked_indices=(), auto_checkpointing=False):
        rows = [
            {
                "input_ids": prompt + target,
                "labels": [-100] * len(prompt)
                + [-100 if index in masked_indices else t for index, t in enumerate(target)],
            }
            for prompt, targets in zip(PROMPTS, COMPLETIONS, strict=True)
            for target in targets
        ]
        packed, stock = (
            self.build_arguments(is_stock, SFTConfig, activation_checkpointing=True)
            | {"train_dataset": Dataset.from_list(rows)}
            for is_stock in (False, True)
        )
        return PackedSftTrainer(auto_checkpointing=auto_checkpointing, **packed), SFTTrainer(
            **stock
        )


@pytest.fixture
def factory(policies, tmp_path):
    return TrainerFactory(LocalModel(name=policies["qwen2"], device="cpu"), str(tmp_path))


class FirstStep(TrainerCallback):
    """Runs one step from a policy that differs from its reference, and records it."""

    def __init__(self, trainer):
        torch.manual_seed(1)
        for name, weight in trainer.model.named_parameters():
            if "lora_B" in name:
                weight.data.normal_(std=0.05)
        trainer.add_callback(self)
        pass_sizes = record_pass_sizes(trainer.model)
        trainer.train()
        self.metrics, self.token_count = trainer.state.log_history[0], sum(pass_sizes)

    def on_pre_optimizer_step(self, args, state, control, model, **_):
        self.gradients = {n: p.grad.clone() for n, p in model.named_parameters() if p.requires_grad}

    def assert_equals(self, expected, *metric_names):
        for name in ("loss", "grad_norm", *metric_names):
            assert self.metrics[name] == pytest.approx(expected.metrics[name], rel=1e-4, abs=1e-6)
        assert all(gradient.abs().max() > 0 for gradient in expected.gradients.values())
        torch.testing.assert_close(self.gradients, expected.gradients, rtol=1e-3, atol=2e-6)


def inject_out_of_memory(trainer, pass_number):
    """Fail partway through a backward pass. Return a list with an entry for each such pass."""
    gradients = []

    def record_or_fail(gradient):
        gradients.append(gradient)
        if len(gradients) == pass_number:
            raise torch.OutOfMemoryError

    weight = next(w for name, w in trainer.model.named_parameters() if "lora_A" in name)
    weight.register_hook(record_or_fail)
    return gradients


@pytest.mark.parametrize(
    "model_type, loss_type, rows_per_pass, checkpointing",
    [("llama", "grpo", 4, False), ("qwen2", "grpo", 8, True), ("qwen3", "dapo", 2, False)],
)
def test_grpo_equals_stock_trl(
    policies, factory, model_type, loss_type, rows_per_pass, checkpointing
):
    factory.checkpoint = LocalModel(name=policies[model_type], device="cpu")
    trainers = factory.build_grpo_trainers(
        rows_per_pass=rows_per_pass,
        activation_checkpointing=checkpointing,
        beta=0.3,
        temperature=0.9,
        loss_type=loss_type,
    )
    packed, stock = map(FirstStep, trainers)
    assert stock.metrics["kl"] > 1e-3
    packed.assert_equals(stock)
    prompt_count = sum(map(len, PROMPTS)) * max(1, 4 // rows_per_pass)
    if rows_per_pass == 8:
        # TRL logs these as means of each pass's mean, so they are comparable only in one pass.
        packed.assert_equals(stock, "kl", "entropy")
        prompt_count -= len(COMMON_PREFIX)
    completion_count = sum(len(token_ids) - 1 for group in COMPLETIONS for token_ids in group)
    assert packed.token_count == 2 * (prompt_count + completion_count)  # policy and reference


@pytest.mark.gpu
@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
@pytest.mark.parametrize("model_type", ["llama", "qwen2", "qwen3"])
def test_bf16_cuda_gradient_is_close_to_stock_trls(policies, factory, model_type):
    factory.checkpoint = LocalModel(name=policies[model_type], device="cuda")
    trainers = factory.build_grpo_trainers(beta=0, loss_type="grpo")
    assert trainers[0]._kernels == TrainingKernels(use_varlen=True, use_fused_norm=True)
    actual, expected = (
        torch.cat([gradient.flatten() for gradient in FirstStep(trainer).gradients.values()])
        for trainer in trainers
    )
    assert (actual - expected).norm() < 0.1 * expected.norm()


def test_sft_equals_stock_trl_and_restores_trls_tile_size(factory):
    original_size = chunked_logprob.TOKEN_CHUNK_SIZE
    packed, stock = map(FirstStep, factory.build_sft_trainers())
    packed.assert_equals(stock, "mean_token_accuracy")
    assert original_size == chunked_logprob.TOKEN_CHUNK_SIZE > 128


def test_group_without_advantages_gets_no_pass(factory):
    trainers = factory.build_grpo_trainers([[1, 1, 1, 1], REWARDS[1]], beta=0, loss_type="grpo")
    packed, stock = map(FirstStep, trainers)
    packed.assert_equals(stock)
    assert packed.token_count == 1 + len(PROMPTS[1]) + sum(len(c) - 1 for c in COMPLETIONS[1])


@pytest.mark.parametrize("beta", [0, 0.3])
def test_grpo_step_is_split_after_out_of_memory(factory, beta):
    packed, stock = factory.build_grpo_trainers(beta=beta, loss_type="grpo")
    passes = inject_out_of_memory(packed, pass_number=2)
    FirstStep(packed).assert_equals(FirstStep(stock))
    assert len(passes) == 2 + 4


def test_sft_masks_tool_results_and_is_split_after_out_of_memory(factory):
    packed, stock = factory.build_sft_trainers(masked_indices=(3, 4))
    inject_out_of_memory(packed, pass_number=2)
    FirstStep(packed).assert_equals(FirstStep(stock))


@pytest.mark.parametrize(
    "free_bytes, failing_pass, expected",
    [(10**9, 0, [False, False]), (0, 0, [True, True]), (10**9, 1, [True, True])],
)
def test_auto_checkpointing_follows_free_memory(
    factory, monkeypatch, free_bytes, failing_pass, expected
):
    monkeypatch.setattr(activation_memory, "get_free_memory", lambda device: free_bytes)
    packed, stock = factory.build_sft_trainers(auto_checkpointing=True)
    inject_out_of_memory(packed, failing_pass)
    FirstStep(packed).assert_equals(FirstStep(stock))
    assert [layer.gradient_checkpointing for layer in packed.model.get_decoder().layers] == expected


def test_trls_own_sampling_is_bounded_by_batch_size(factory):
    """FSDP and architectures that cannot share prompts take this path."""
    factory.checkpoint.share_prompts = False
    trainer, _ = factory.build_grpo_trainers(batch_size=3, max_completion_length=2)
    generate, batch_sizes = trainer.model.generate, []

    def record_batch(**inputs):
        batch_sizes.append(len(inputs["input_ids"]))
        return generate(**inputs)

    trainer.model.generate = record_batch
    trainer.train()
    assert batch_sizes == [3, 3, 2]
