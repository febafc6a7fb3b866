"""Missing, corrupt or mismatched files give an error that names them. Nothing is trained here."""

import os
import shutil
from dataclasses import asdict

import pytest

from components.contract import UserError, Workspace
from components.generators.generator import SamplingParams
from components.generators.local import LocalModel
from components.stages.generate import Generate
from components.stages.trained_format import require_trained_format
from components.templates.rsat import Rsat
from components.templates.sql import Sql
from components.utils.files import write_json
from components.utils.stage_record import StageRecord
from footnote.trained import find_trained_model
from runner.store import Store


class CustomSql(Sql):
    pass


@pytest.fixture
def store(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "base").mkdir()
    write_json(tmp_path / "base" / "config.json", {})
    return Store(tmp_path / "store")


def write_entry(store, key, **metadata):
    """Write a GRPO entry without digests, as release 0.4.0 did."""
    directory = store.get_directory(key)
    for name in ("1-sft", "2-grpo"):
        adapter = directory / "adapters" / name
        adapter.mkdir(parents=True)
        write_json(adapter / "adapter_config.json", {})
        (adapter / "adapter_model.safetensors").write_bytes((2).to_bytes(8, "little") + b"{}")
    defaults = LocalModel(name="base").fingerprint() | {"model": "base", "chat_options": "{}"}
    defaults |= {"run": "first", "path": "shared prompts", "format": "rsat"}
    record = StageRecord("train_grpo", key, 1, {}, defaults | metadata, True)
    write_json(directory / "stage.json", asdict(record))
    return directory


@pytest.mark.parametrize(
    "name",
    [
        "stage.json",
        "adapters",
        "adapters/1-sft",
        "adapters/2-grpo",
        "adapters/2-grpo/adapter_model.safetensors",
        "adapters/1-sft/adapter_config.json",
    ],
)
def test_entry_with_a_missing_file_is_named(store, name):
    os.utime(write_entry(store, "old") / "stage.json", (0, 0))
    directory = write_entry(store, "new")
    assert find_trained_model(store, None).trained == directory and store.contains("new")
    (shutil.rmtree if (directory / name).is_dir() else os.unlink)(directory / name)
    assert not store.contains("new")
    for key in (None, "new"):
        with pytest.raises(UserError, match=r"new is corrupt.*is missing"):
            find_trained_model(store, key)
    with pytest.raises(UserError, match=r"new is corrupt.*is missing"):
        LocalModel(name="base", trained=directory, device="cpu").pin()


def test_copied_weights_warn_and_must_be_complete(store, tmp_path, caplog):
    directory = shutil.copytree(write_entry(store, "key"), tmp_path / "copy")
    (directory / "stage.json").unlink()
    LocalModel(name="base", trained=directory, device="cpu").pin()
    assert "unchecked whether its base model is base" in caplog.text
    (directory / "adapters/2-grpo/adapter_model.safetensors").unlink()
    with pytest.raises(UserError, match=r"2-grpo/adapter_model.safetensors is missing"):
        LocalModel(name="base", trained=directory, device="cpu").pin()


def test_moved_base_is_named_and_can_be_given(store, tmp_path, empty_project, capsys):
    directory = write_entry(store, "key")
    (tmp_path / "base").rename(tmp_path / "moved")
    with pytest.raises(UserError, match=f"{tmp_path}/base, which does not exist.*base=DIRECTORY"):
        find_trained_model(store, "key")
    find_trained_model(store, "key", base="moved").pin()
    empty_project.run("+exp=export", "to=out", f"trained={directory}", "base=moved", "dry_run=true")
    assert "Model: moved, after train_grpo" in capsys.readouterr().out


def test_relative_base_is_found_from_another_directory(store, tmp_path, monkeypatch):
    metadata = LocalModel(name="base", device="cpu").get_training_metadata()
    write_entry(store, "key", **metadata)
    monkeypatch.chdir(store.root)
    assert find_trained_model(store, "key").name == str(tmp_path / "base")


@pytest.mark.parametrize(
    ("format_name", "accepted", "refused"),
    [
        ("rsat", Rsat(), Sql()),
        ("rsat", Rsat(), Rsat(label_cells=True)),
        ("sql", CustomSql(), Rsat()),
        ("customsql", CustomSql(), Rsat()),
    ],
)
def test_generate_refuses_another_format(store, tmp_path, format_name, accepted, refused):
    model = LocalModel(name="base", trained=write_entry(store, "key", format=format_name))
    require_trained_format(model, accepted)
    stage = Generate(model, refused, SamplingParams(4), seed=0)
    with pytest.raises(UserError, match=f"format '{format_name}'.*Set `template`"):
        stage.run(Workspace(tmp_path, tmp_path), tmp_path)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "value", "is_diverged"),
    [
        ("adapters", 2.0, False),
        ("adapters", -1e4, True),
        ("adapters", float("nan"), True),
        ("weights", 500.0, False),
        ("weights", 1e12, True),
    ],
)
def test_large_weight_is_divergence(tmp_path, name, value, is_diverged):
    import torch
    from safetensors.torch import save_file

    from components.training.checkpoints import find_divergence

    (tmp_path / name).mkdir()
    save_file({"weight": torch.tensor([0.1, value])}, tmp_path / name / "model.safetensors")
    assert bool(find_divergence(tmp_path)) == is_diverged


@pytest.mark.slow
def test_truncated_tokenizer_is_named(policies, tmp_path):
    directory = shutil.copytree(policies["llama"], tmp_path / "model")
    model = LocalModel(name=str(directory), device="cpu")
    assert model.load_causal_lm(for_training=False).config.model_type == "llama"
    os.truncate(directory / "tokenizer.json", 100)
    with pytest.raises(UserError, match=r"model/tokenizer.json, line \d+: not valid JSON"):
        model.load_tokenizer()


@pytest.mark.slow
def test_encoder_is_refused_as_a_policy(tiny_nli):
    with pytest.raises(UserError, match=r"is an encoder.*model.name"):
        LocalModel(name=tiny_nli, device="cpu").load_causal_lm(for_training=False)


@pytest.mark.slow
def test_corrupt_mlflow_database_is_named(empty_project):
    (empty_project.directory / "bad.db").write_text("not a database" * 100)
    error = empty_project.run_expecting_error("+exp=echo", "mlflow.tracking_uri=sqlite:///bad.db")
    assert "bad.db is corrupt" in error
