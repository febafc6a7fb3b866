"""SFT and GRPO, each run alone on a tiny model."""

import logging
import os
from collections import Counter
from dataclasses import fields, replace

import pytest
import torch
from safetensors.torch import load_file
from transformers import Trainer
from trl import GRPOConfig

from components.contract import UserError, Workspace
from components.data.synthetic.builtin import Builtin
from components.formats.example_file import write_examples
from components.generators.engine import sampler
from components.records import Step, Table
from components.scorers.reward import Reward
from components.scorers.scorer import Score, Scorer
from components.training import checkpoints, grpo_signal, loop
from components.training.group_sampler import GroupSampler
from components.training.settings import IGNORE_INDEX, LLAMA_LIKE_MODEL_TYPES, LLAMA_MODULES
from components.training.vllm_settings import VllmSettings
from tests.support import tiny
from tests.support.project import make_job

slow = pytest.mark.slow
EMBEDDINGS = ("model.embed_tokens.weight", "lm_head.weight")


class StageRunner:
    """Builds a stage from the tiny experiment, and runs it without the store."""

    def __init__(self, root):
        self.root = root

    def build(self, name, *overrides):
        return make_job("exp=tiny", *overrides).config.get_instance(name)

    def write_examples(self, examples):
        directory = self.root / f"examples{len(list(self.root.iterdir()))}"
        directory.mkdir()
        write_examples(directory / "examples.jsonl", examples)
        return directory

    def run(self, stage, examples=None, checkpoint_directory=None, **inputs):
        """Return the output directory, and set `logs`, `metrics` and `workspace`."""
        directory = self.write_examples(examples or Builtin(limit=4).select("test"))
        self.logs = []
        self.workspace = Workspace(
            directory / "output",
            checkpoint_directory or directory / "checkpoints",
            lambda metrics, _: self.logs.append(metrics),
        )
        self.workspace.output_directory.mkdir()
        self.metrics = stage.run(self.workspace, directory, **inputs)
        return self.workspace.output_directory

    def get_curve(self, name):
        return [log[name] for log in self.logs if name in log]


@pytest.fixture
def stage_runner(project):
    return StageRunner(project.directory)


def load_adapter(directory, name="1-sft"):
    return load_file(directory / "adapters" / name / "adapter_model.safetensors")


def load_state_dict(stage, trained, for_training=True):
    return stage.model.with_checkpoint(trained).load_causal_lm(for_training).state_dict()


def make_long_table_example(example, cited_row):
    rows = [[f"town{index}", str(index * 7)] for index in range(2000)]
    steps = [Step("It is listed.", [(cited_row, 1)])]
    table = Table(["Town", "People"], rows)
    return replace(example, question="How many live in town1500?", evidence=table, steps=steps)


def test_sft_labels_the_whole_target_and_nothing_else(stage_runner, example):
    sft, counts = stage_runner.build("sft"), Counter()
    examples = [
        make_long_table_example(example, 1500),
        replace(make_long_table_example(example, 900), id="b"),
    ]
    (row,) = sft.encode_rows(stage_runner.write_examples(examples), counts)
    target = [token for token in row["labels"] if token != IGNORE_INDEX]
    assert sft.template.parse(sft.model.chat.decode(target)).citations == [(1500, 1)]
    assert target[-1] == sft.model.chat.tokenizer.pad_token_id == sft.model.chat.eos_token_id
    assert row["input_ids"][-len(target) :] == target
    assert len(row["input_ids"]) - len(target) <= sft.template.max_prompt_tokens
    assert counts == {"cut_prompts": 1, "skipped_cites_cut_evidence": 1}


def test_empty_training_set_is_an_error(stage_runner):
    with pytest.raises(UserError, match="No trace is left.*4 skipped_too_long"):
        stage_runner.run(stage_runner.build("sft", "template.max_prompt_tokens=20"))


@slow
def test_single_step_updates_weights_despite_warmup(stage_runner):
    trained = stage_runner.run(stage_runner.build("sft", "sft.max_steps=1", "sft.warmup=0.1"))
    assert all(tensor.any() for name, tensor in load_adapter(trained).items() if "lora_B" in name)


@slow
def test_prompt_ids_are_equal_in_sft_grpo_and_evaluation(stage_runner, monkeypatch):
    examples, sampled_prompts = Builtin(limit=2).select("test"), set()
    original_init = sampler.SequenceGroup.__init__

    def record_prompt(self, *args, **kwargs):
        original_init(self, *args, **kwargs)
        sampled_prompts.add(tuple(self.prompt))

    monkeypatch.setattr(sampler.SequenceGroup, "__init__", record_prompt)
    rows = stage_runner.build("sft").encode_rows(stage_runner.write_examples(examples), Counter())
    expected = {tuple(row["input_ids"][: row["labels"].count(IGNORE_INDEX)]) for row in rows}
    for name in ("grpo", "generate"):
        sampled_prompts.clear()
        stage_runner.run(stage_runner.build(name, "grpo.max_steps=1"), examples)
        assert sampled_prompts == expected


@slow
@pytest.mark.parametrize("dtype", ["float32", "bfloat16"])
def test_grpo_starts_from_the_evaluated_sft_model(stage_runner, dtype):
    overrides = [f"model.dtype={dtype}", "sft.learning_rate=0.05", "grpo.lora.dropout=0.5"]
    overrides += ["sft.max_steps=2", "grpo.max_steps=3"]
    after_sft = stage_runner.run(stage_runner.build("sft", *overrides))
    grpo = stage_runner.build("grpo", *overrides)
    start, base = load_state_dict(grpo, after_sft), load_state_dict(grpo, None)
    evaluated = load_state_dict(grpo, after_sft, for_training=False)
    torch.testing.assert_close(start, evaluated, rtol=0, atol=0)
    assert any(not torch.equal(start[name], base[name]) for name in base)

    trained = stage_runner.run(grpo, start=after_sft)
    kl_curve = stage_runner.get_curve("kl")
    assert kl_curve[0] == pytest.approx(0, abs=1e-7)
    assert kl_curve[-1] > 1e-5
    assert stage_runner.metrics["steps_with_advantages"] == 3
    assert {weight.dtype for weight in load_adapter(trained, "2-grpo").values()} == {torch.float32}
    final = grpo.model.with_checkpoint(trained).load_causal_lm(for_training=False)
    assert hasattr(final, "peft_config") == (dtype == "bfloat16")  # a bf16 merge loses updates


@slow
def test_sft_continues_from_start_with_frozen_embeddings(stage_runner):
    overrides = ["sft.learning_rate=0.01", "sft.max_steps=3", "sft.batch_size=4"]
    start = stage_runner.run(stage_runner.build("sft", *overrides))
    initial_loss = stage_runner.get_curve("loss")[0]
    sft = stage_runner.build("sft", *overrides, "sft.lora=null", "sft.freeze_embeddings=true")
    trained = stage_runner.run(sft, start=start)
    assert stage_runner.get_curve("loss")[0] < initial_loss - 0.01
    before, after = load_state_dict(sft, start), load_state_dict(sft, trained)
    assert {name for name in before if torch.equal(before[name], after[name])} == set(EMBEDDINGS)


def test_group_sampler_shuffles_whole_groups_after_the_first_epoch():
    group_ids = list("aabcccdeefg")
    first, second, repeated, third = (
        list(GroupSampler(group_ids, 0, lambda epoch=epoch: epoch)) for epoch in (0, 1, 1, 2)
    )
    assert first == sorted(second) == list(range(len(group_ids)))
    assert first != second == repeated != third
    shuffled = "".join(group_ids[index] for index in second)
    assert all(group in shuffled for group in ("aa", "ccc", "ee"))


@slow
@pytest.mark.parametrize("file_name", ["adapter_model.safetensors", "optimizer.pt"])
def test_truncated_checkpoint_resumes_from_the_previous_one(
    stage_runner, monkeypatch, caplog, file_name
):
    """The resumed step is in the second epoch, so this also covers GroupSampler's order."""
    sft = stage_runner.build("sft", "sft.max_steps=6", "sft.batch_size=1", "sft.checkpoint_every=5")
    monkeypatch.setattr(type(sft.template), "keeps_order", True)
    expected = load_adapter(stage_runner.run(sft))
    directory = stage_runner.workspace.checkpoint_directory
    path = directory / "checkpoint-6" / file_name
    os.truncate(path, path.stat().st_size // 2)
    with caplog.at_level(logging.INFO):
        resumed = stage_runner.run(sft, checkpoint_directory=directory)
    assert f"{file_name} is truncated" in caplog.text and "Resuming from step 5" in caplog.text
    torch.testing.assert_close(load_adapter(resumed), expected, rtol=0, atol=0)


@slow
@pytest.mark.parametrize("name", ["sft", "grpo"])
def test_divergence_stops_training_and_keeps_finite_checkpoints(stage_runner, name):
    stage = stage_runner.build(name, f"{name}.learning_rate=1e30", f"{name}.checkpoint_every=1")
    with pytest.raises(UserError, match=rf"diverged at step 3.*{name}.learning_rate.*checkpoint-2"):
        stage_runner.run(stage)
    assert (
        checkpoints.compute_max_magnitude(stage_runner.workspace.checkpoint_directory) < torch.inf
    )
    assert not list(stage_runner.workspace.output_directory.iterdir())


@slow
def test_divergence_in_the_last_optimizer_step_is_detected(stage_runner):
    sft = stage_runner.build("sft", "sft.max_steps=1", "sft.weight_decay=1e300")
    with pytest.raises(UserError, match="a weight is not finite"):
        stage_runner.run(sft)


@slow
def test_lora_adapts_fused_projections_and_rejects_unknown_modules(stage_runner, tokenizer):
    name = f"model.name={tiny.save_policy(stage_runner.root / 'phi3', tokenizer, 'phi3')}"
    sft = stage_runner.build("sft", name)
    adapted = loop.load_trainable_model(sft, sft.model, 8).targeted_module_names
    names = {path.rpartition(".")[2] for path in adapted}
    assert names == {"qkv_proj", "o_proj", "gate_up_proj", "down_proj"}
    assert sft.fingerprint() == {"lora_modules": "all-linear"}
    with pytest.raises(UserError, match="'q_proj', which matches no module.*qkv_proj"):
        stage_runner.build("grpo", name, "grpo.lora.modules=[o_proj,q_proj]").preflight()


@slow
@pytest.mark.parametrize("model_type", sorted(LLAMA_LIKE_MODEL_TYPES))
def test_llama_like_models_have_exactly_the_llama_modules(model_type):
    from transformers import AutoConfig, AutoModelForCausalLM

    with torch.device("meta"):
        decoder = AutoModelForCausalLM.from_config(AutoConfig.for_model(model_type)).model
    paths = [path for path, module in decoder.named_modules() if type(module) is torch.nn.Linear]
    assert {path.rpartition(".")[2] for path in paths} == set(LLAMA_MODULES)


@slow
def test_fsdp_checkpoint_holds_one_copy_of_the_weights(stage_runner):
    """FSDP needs GPUs, so the test writes FSDP's weights file as accelerate does."""
    sft = stage_runner.build("sft", "sft.lora=null")
    model = sft.model.load_causal_lm(for_training=True)
    model.model.norm.weight.data += 1
    workspace = Workspace(stage_runner.root / "output", stage_runner.root / "checkpoints")
    arguments = GRPOConfig(output_dir=workspace.checkpoint_directory, use_cpu=True, bf16=False)
    trainer = Trainer(model, arguments, processing_class=sft.model.chat.tokenizer)
    checkpoints.skip_duplicate_fsdp_weights(trainer)
    checkpoint = workspace.checkpoint_directory / "checkpoint-1"
    trainer.save_model(str(checkpoint), _internal_call=True)
    assert not list(checkpoint.glob("*.safetensors"))
    torch.save(model.state_dict(), checkpoint / checkpoints.FSDP_WEIGHTS_FILE)
    checkpoints.store_weights(checkpoint, None, workspace.output_directory, "sft")
    torch.testing.assert_close(load_state_dict(sft, workspace.output_directory), model.state_dict())


def test_vllm_settings_match_trl():
    expected = {field.name for field in fields(GRPOConfig) if field.name.startswith("vllm_")}
    assert {f"vllm_{field.name}" for field in fields(VllmSettings)} == expected


@slow
def test_unsupported_architecture_uses_the_trl_path(stage_runner, policies, caplog):
    grpo = stage_runner.build("grpo", f"model.name={policies['mistral']}", "grpo.max_steps=2")
    with caplog.at_level(logging.INFO):
        stage_runner.run(grpo)
    assert stage_runner.workspace.metadata["path"] == "TRL's own"
    assert "Prompts are not shared" in caplog.text
    assert stage_runner.metrics["steps_with_advantages"] == 2  # the checkpoint's top_k=1 is unused


class ScoresOnePerGroup(Scorer):
    reads_unparsed = True

    def __call__(self, outputs):
        return [Score(None if index % 4 else 5.0) for index in range(len(outputs))]


@slow
def test_unscored_samples_have_zero_advantage_and_are_reported(stage_runner, caplog, monkeypatch):
    monkeypatch.setattr(grpo_signal, "WARNING_INTERVAL_STEPS", 3)
    grpo = stage_runner.build("grpo", "grpo.kl=0", "grpo.max_steps=3")
    scorers = grpo.reward.scorers | {"judge": ScoresOnePerGroup()}
    stage_runner.run(replace(grpo, reward=Reward(scorers, {"checksum": 1, "judge": 1})))
    for name, expected in {"grad_norm": 0, "flat_groups": 1, "unscored": 0.75}.items():
        assert stage_runner.get_curve(name) == [expected] * 3
    assert stage_runner.metrics["steps_with_advantages"] == 0
    assert "For 3 steps every sample" in caplog.text


@slow
def test_dr_grpo_gradient_is_proportional_to_reward_differences(stage_runner):
    grpo = stage_runner.build("grpo", "grpo.loss_type=dr_grpo", "grpo.max_steps=1", "grpo.kl=0")
    norms = []
    for weight in (1, 0.01):
        stage_runner.run(replace(grpo, reward=Reward(grpo.reward.scorers, {"checksum": weight})))
        norms += stage_runner.get_curve("grad_norm")
    assert norms[0] > 0 and norms[1] == pytest.approx(0.01 * norms[0], rel=0.01)


class LetterCount(Scorer):
    reads_unparsed = True

    def __call__(self, outputs):
        return [sum(map(str.isalpha, parsed.output)) for parsed in outputs]


@slow
def test_grpo_optimizes_the_reward(stage_runner):
    overrides = ["grpo.kl=0", "grpo.max_steps=20", "grpo.batch_size=32", "grpo.checkpoint_every=20"]
    grpo = stage_runner.build("grpo", *overrides)
    curves = {}
    for weight in (1, -1):
        reward = Reward({"letters": LetterCount()}, {"letters": weight})
        stage_runner.run(replace(grpo, reward=reward), Builtin(limit=16).select("test"))
        curves[weight] = stage_runner.get_curve("reward/letters")
    assert curves[1][0] == curves[-1][0]
    assert min(curves[1][-5:]) > max(curves[-1][-5:])


@slow
def test_sft_stores_the_checkpoint_with_the_best_validation_loss(stage_runner, example):
    steps = [Step("zzzz qqqq " * 30, [(0, 0)])]
    validation = stage_runner.write_examples([replace(example, steps=steps)])
    sft = stage_runner.build("sft", "sft.learning_rate=0.02", "sft.max_steps=8")
    trained = stage_runner.run(sft, validation=validation)
    losses = stage_runner.get_curve("eval_loss")
    best_step = 2 * (losses.index(min(losses)) + 1)
    assert best_step < 8
    checkpoint = stage_runner.workspace.checkpoint_directory / f"checkpoint-{best_step}"
    expected = load_file(checkpoint / "adapter_model.safetensors")
    torch.testing.assert_close(load_adapter(trained), expected, rtol=0, atol=0)


@slow
@pytest.mark.parametrize("dtype", ["float32", "bfloat16"])
def test_stacked_stages_measure_kl_from_their_start(stage_runner, dtype):
    overrides = [f"model.dtype={dtype}", "sft.learning_rate=0.05"]
    overrides += ["sft.max_steps=2", "grpo.max_steps=3"]
    start = stage_runner.run(stage_runner.build("sft", *overrides))
    cases = {"grpo.lora=null": ["weights"], "grpo.lora.r=2": ["adapters", "weights"]}
    for lora, expected_names in cases.items():
        grpo = stage_runner.build("grpo", *overrides, lora)
        before = load_state_dict(grpo, start)
        start = stage_runner.run(grpo, start=start)
        kl_curve = stage_runner.get_curve("kl")
        assert kl_curve[0] == pytest.approx(0, abs=1e-7)
        assert kl_curve[-1] > 1e-5
        assert sorted(path.name for path in start.iterdir()) == expected_names
        after = load_state_dict(grpo, start)
        is_frozen = torch.equal(before[EMBEDDINGS[0]], after[EMBEDDINGS[0]])
        assert is_frozen == ("adapters" in expected_names)
    weights = load_file(start / "weights" / "model.safetensors")
    assert {weight.dtype for weight in weights.values()} == {torch.float32}
