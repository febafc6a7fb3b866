"""Trained weights are used only intact, and only on the base model that they were trained on."""

import json
import os
import shutil

import pytest

from components.contract import UserError
from components.generators.local import LocalModel
from tests.support.project import read_jsonl

pytestmark = pytest.mark.slow

EVALUATE = ["+exp=evaluate", "nli.name=${oc.env:TINY_NLI}", "data.limit=6", "data.split=test"]


@pytest.fixture
def trained(stored_project):
    return stored_project.list_stored("train_sft")[0]


@pytest.fixture
def base_copy(tmp_path, policies):
    return shutil.copytree(policies["llama"], tmp_path / "base")


def edit_metadata(trained, **values):
    record = json.loads((trained / "stage.json").read_text())
    record["facts"] |= values
    (trained / "stage.json").write_text(json.dumps(record))


def change_one_weight(directory):
    content = bytearray((directory / "model.safetensors").read_bytes())
    content[-2] ^= 1
    (directory / "model.safetensors").write_bytes(content)


def test_evaluate_uses_the_recorded_base(stored_project, trained, policies):
    arguments = [f"+model.trained={trained}", "decoding.max_new_tokens=12", "model.device=cpu"]
    predictions = read_jsonl(stored_project.run(*EVALUATE, *arguments) / "predictions.jsonl")
    expected = read_jsonl(stored_project.list_stored("generate_sft")[0] / "outputs.jsonl")
    assert [p["output"] for p in predictions] == [p["output"] for p in expected]
    params = stored_project.list_runs()[0].data.params
    assert params["model.name"] == policies["llama"] and "model" not in params


def test_another_base_of_the_same_shape_is_refused(stored_project, trained, base_copy, policies):
    change_one_weight(base_copy)
    error = stored_project.run_expecting_error(
        *EVALUATE, f"+model.trained={trained}", f"model.name={base_copy}"
    )
    assert f"was trained on {policies['llama']}" in error and str(base_copy) in error


def test_export_is_refused_after_the_base_changed(stored_project, trained, base_copy):
    edit_metadata(trained, model=str(base_copy))
    change_one_weight(base_copy)
    assert "files differ" in stored_project.run_expecting_error(
        "+exp=export", f"trained={trained}", "to=out"
    )
    assert not (stored_project.directory / "out").exists()


def test_copy_of_the_base_is_accepted_by_its_digests(trained, base_copy):
    (base_copy / "README.md").write_text("This file changes the revision.")
    LocalModel(name=str(base_copy), trained=trained).pin()
    edit_metadata(trained, base_files="{}")  # as in release 0.4.0, which recorded only the revision
    with pytest.raises(UserError, match="was trained on"):
        LocalModel(name=str(base_copy), trained=trained).pin()


@pytest.mark.parametrize("has_record", [True, False])
def test_truncated_adapter_is_named(trained, policies, has_record, tmp_path):
    trained = shutil.copytree(trained, tmp_path / trained.name)
    os.truncate(trained / "adapters" / "1-sft" / "adapter_model.safetensors", 5000)
    if not has_record:
        (trained / "stage.json").unlink()
    with pytest.raises(UserError, match=rf"{trained.name}.*1-sft/adapter_model.safetensors"):
        LocalModel(name=policies["llama"], trained=trained).load_causal_lm(for_training=False)


def test_copied_adapter_of_another_shape_is_refused(trained, tmp_path, tokenizer):
    from transformers import AutoConfig, AutoModelForCausalLM

    config = AutoConfig.for_model(
        "llama", vocab_size=8, hidden_size=64, intermediate_size=8, num_hidden_layers=2
    )
    AutoModelForCausalLM.from_config(config).save_pretrained(tmp_path / "wide")
    tokenizer.save_pretrained(tmp_path / "wide")
    trained = shutil.copytree(trained, tmp_path / "copy")
    (trained / "stage.json").unlink()
    with pytest.raises(UserError, match="cannot be applied"):
        LocalModel(name=str(tmp_path / "wide"), trained=trained).load_causal_lm(for_training=False)


def test_corrupt_record_of_the_latest_model_is_named(stored_project):
    (latest,) = stored_project.list_stored("train_grpo")
    (latest / "stage.json").write_text("")
    assert f"store.prune_key={latest.name}" in stored_project.run_expecting_error(
        "+exp=export", "to=out"
    )
