"""A run that is killed, or distributed over ranks, has the same result as an ordinary run."""

import re
import signal

import pytest
import torch
from safetensors.torch import load_file

from runner.process import run_process
from tests.support.fork import run_forked
from tests.support.project import TEST_CONF, read_jsonl

pytestmark = pytest.mark.slow

COMMAND = [f"--config-dir={TEST_CONF}", "+exp=tiny", "methods=[sft,rsat]"]

# Applied in order to one store, so each call count starts where the previous kill left the run.
KILL_POINTS = [
    ("trl", "SFTTrainer.training_step", 4),  # in SFT, after a checkpoint
    ("transformers", "Trainer._save_rng_state", 1),  # while saving
    ("runner.store", "Store.commit_entry", 1),  # after training, before storing
    ("components.generators.engine.sampler", "sample_tokens", 3),  # in evaluation
    ("trl", "GRPOTrainer.training_step", 4),  # in GRPO, after a checkpoint
    ("transformers", "Trainer._save_optimizer_and_scheduler", 2),  # while saving the last step
]


def load_adapters(project):
    directory = project.read_metrics()["stages"]["train_grpo"]["folder"]
    names = ("1-sft", "2-grpo")
    return [load_file(f"{directory}/adapters/{name}/adapter_model.safetensors") for name in names]


def test_resume_after_sigkill_gives_the_uninterrupted_result(project, trained_project):
    project.copy_database()
    console_path = project.directory / "console.log"
    for kill_point in KILL_POINTS:
        exit_code = run_forked(COMMAND, project.directory, console_path, kill_at=kill_point)
        assert exit_code == -signal.SIGKILL, console_path.read_text()
    output_directory = project.run(*COMMAND[1:])
    log = console_path.read_text() + (output_directory / "run.log").read_text()
    assert re.findall(r"Resuming from step (\d)", log) == list("22524")
    expected_adapters = load_adapters(trained_project)
    torch.testing.assert_close(load_adapters(project), expected_adapters, rtol=0, atol=0)
    predictions = read_jsonl(trained_project.find_last_output() / "predictions.jsonl")
    expected = [record for record in predictions if record["method"] in ("sft", "rsat")]
    assert read_jsonl(output_directory / "predictions.jsonl") == expected
    (run,) = project.list_runs()
    assert run.info.status == "FINISHED"
    for name in ("train_sft/loss", "train_grpo/kl"):
        history = project.mlflow.get_metric_history(run.info.run_id, name)
        assert sorted(point.step for point in history) == [1, 2, 3, 4, 5]


def test_two_ranks_make_the_same_update_and_one_run(project):
    # Each rank draws its own dropout masks, so the results can agree only without dropout.
    command = [*COMMAND, "methods=[rsat]", "sft.lora.dropout=0", "sft.batch_size=4"]
    project.copy_database()
    console_path = project.directory / "console.log"
    exit_code = run_process(command, 2, project.directory, console_path, {})
    assert exit_code == 0, console_path.read_text()
    assert len(project.list_runs()) == len(list(project.directory.glob("outputs/*/*"))) == 1
    distributed = load_adapters(project)
    project.run(*command[1:], "paths.store=single")
    assert all(weight.abs().max() > 1e-3 for adapter in distributed for weight in adapter.values())
    torch.testing.assert_close(distributed, load_adapters(project), rtol=0, atol=2e-4)
