"""A stage's key covers what determines its result, and nothing else."""

import shutil
import sys
from functools import cache

import pytest

import runner.keys
from components.generators.local import LocalModel
from components.training.settings import LLAMA_MODULES
from runner.plan import compute_seed_group_key
from tests.support.project import get_stage_keys, make_job, write_jsonl

pytestmark = pytest.mark.slow

GENERATED = {"generate_zero_shot", "generate_post_hoc", "generate_sft", "generate_rsat"}
SCORED = {"zero_shot", "post_hoc", "sft", "rsat", "report"}
FROM_GRPO = {"train_grpo", "generate_rsat", "rsat", "report"}
FROM_SFT = FROM_GRPO | {"train_sft", "generate_sft", "sft"}

get_default_keys = cache(get_stage_keys)


@pytest.fixture
def default_keys(project):
    return get_default_keys()


def list_changed_stages(keys, *overrides):
    return {name for name, key in get_stage_keys(*overrides).items() if keys[name] != key}


@pytest.mark.parametrize(
    "overrides, expected",
    [
        ("reward.weights.faithfulness=0", FROM_GRPO),
        ("reward.scorers.parsimony.zero_at=9", FROM_GRPO | SCORED),
        ("sft.learning_rate=0.5", FROM_SFT),
        ("seed=1", FROM_SFT),
        ("data.limit=5", {"test_data"} | GENERATED | SCORED),
        ("decoding.max_new_tokens=5", GENERATED | SCORED),
        ("+reward.scorers.new._target_=components.scorers.answer.Format", SCORED),
        ("grpo.micro_batch=1 grpo.checkpoint_every=9 model.batch_size=2 nli.batch_tokens=9", set()),
        (
            "paths.store=elsewhere paths.cache=x mlflow.experiment=y ++generate.post_hoc=false",
            set(),
        ),
        (f"sft.lora.modules=[{','.join(LLAMA_MODULES)}] sft.freeze_embeddings=true", set()),
    ],
)
def test_setting_changes_only_the_stages_that_depend_on_it(default_keys, overrides, expected):
    assert list_changed_stages(default_keys, *overrides.split()) == expected


def test_frozen_embeddings_are_keyed_in_full_fine_tuning(project):
    keys = get_stage_keys("sft.lora=null")
    assert list_changed_stages(keys, "sft.lora=null", "sft.freeze_embeddings=true") == FROM_SFT


def test_auto_dtype_is_keyed_as_it_resolves(default_keys, monkeypatch):
    monkeypatch.setattr("components.models.causal_lm._has_bf16_gpu", lambda: False)
    assert get_stage_keys("model.device=auto") == default_keys
    monkeypatch.setattr("components.models.causal_lm._has_bf16_gpu", lambda: True)
    assert get_stage_keys("model.device=auto") == get_stage_keys("model.dtype=bfloat16")
    assert list_changed_stages(default_keys, "model.device=auto") == FROM_SFT | GENERATED | SCORED


def test_pin_corrects_the_dtype_when_torch_cannot_use_the_gpu(policies, monkeypatch):
    monkeypatch.setattr("components.models.causal_lm._has_bf16_gpu", lambda: True)
    monkeypatch.setattr("torch.accelerator.current_accelerator", lambda **_: None)
    model = LocalModel(name=policies["llama"])
    assert model.fingerprint()["dtype"] == "bfloat16"
    assert model.pin() and "dtype" not in model.fingerprint()


def test_data_is_keyed_by_its_content_and_that_of_its_tables(project):
    directory = project.directory / "data"
    directory.mkdir()
    for split in ("train", "test"):
        (directory / f"{split}.csv").write_text(f"a,b\n{split},2\n")
        record = {"id": 1, "question": "?", "table": f"{split}.csv", "answer": "2"}
        write_jsonl(directory / f"{split}.jsonl", [record])
    keys = get_stage_keys("data=file", "data.path=data")
    moved = shutil.move(directory, project.directory / "moved")
    assert get_stage_keys("data=file", "data.path=moved") == keys
    (moved / "test.csv").write_text("a,b\n1,3\n")
    changed = list_changed_stages(keys, "data=file", "data.path=moved")
    assert changed == {"test_data"} | GENERATED | SCORED


def test_model_is_keyed_by_its_content(default_keys, tmp_path, policies):
    copy = shutil.copytree(policies["llama"], tmp_path / "copy")
    assert get_stage_keys(f"model.name={copy}") == default_keys
    (copy / "model.safetensors").write_bytes(b"other weights")
    assert list_changed_stages(default_keys, f"model.name={copy}") == FROM_SFT | GENERATED | SCORED


def test_stage_version_is_keyed(default_keys, monkeypatch):
    monkeypatch.setattr("components.stages.grpo.Grpo.version", 99)
    assert list_changed_stages(default_keys) == FROM_GRPO


def test_user_reward_is_keyed_by_its_source_and_imports(project, monkeypatch):
    monkeypatch.syspath_prepend(project.directory)
    monkeypatch.setattr(
        runner.keys, "_find_import_roots", runner.keys._find_import_roots.__wrapped__
    )
    monkeypatch.delitem(sys.modules, "user_reward", raising=False)
    (project.directory / "user_helper.py").write_text("VALUE = 1\n")
    (project.directory / "user_reward.py").write_text(
        "def score(outputs):\n    from user_helper import VALUE\n    return [VALUE]\n"
    )
    overrides = [
        "+reward.scorers.user={_target_:user_reward.score,_partial_:true}",
        "+reward.weights.user=1",
    ]
    for name in ("user_reward.py", "user_helper.py"):
        keys = get_stage_keys(*overrides)
        with (project.directory / name).open("a") as file:
            file.write("EDITED = True\n")
        assert list_changed_stages(keys, *overrides) == FROM_GRPO | SCORED


def test_seed_group_ignores_only_seeds(project):
    first, reseeded, changed = (
        compute_seed_group_key(make_job("exp=tiny", override).tasks)
        for override in ("seed=0", "seed=1", "grpo.kl=1")
    )
    assert first == reseeded != changed
