"""The checks that run before anything is loaded."""

import os
import subprocess
import sys

import pytest
from hydra.core.override_parser.overrides_parser import OverridesParser
from hypothesis import given
from hypothesis import strategies as st
from omegaconf import OmegaConf

from runner.cli import DEFAULT_ENVIRONMENT, format_experiment_list
from runner.overrides import normalize_argument
from tests.support.project import ROOT, make_job

EXPERIMENTS = [path.stem for path in sorted((ROOT / "conf" / "exp").glob("*.yaml"))]


@pytest.mark.slow
@pytest.mark.parametrize("name", EXPERIMENTS)
def test_experiment_passes_a_dry_run(empty_project, name):
    empty_project.run(f"+exp={name}", "dry_run=true")
    assert not list(empty_project.directory.iterdir())


def test_no_arguments_list_every_experiment(monkeypatch, capsys):
    from runner import cli

    monkeypatch.setattr(sys, "argv", ["runner"])
    cli.main()
    assert capsys.readouterr().out.strip() == format_experiment_list()
    assert all(f"  {name} " in format_experiment_list() for name in EXPERIMENTS)


@pytest.mark.slow
def test_dry_run_disables_telemetry_and_imports_no_heavy_library(tmp_path):
    script = (
        "import os, sys, runner.cli\n"
        "assert not {'tqdm', 'huggingface_hub'} & set(sys.modules), 'read the environment early'\n"
        "runner.cli.main()\n"
        "assert not {'torch', 'mlflow', 'transformers'} & set(sys.modules), 'heavy import'\n"
        "print(os.environ['MLFLOW_DISABLE_TELEMETRY'], os.environ['HF_HUB_DISABLE_TELEMETRY'])\n"
    )
    (tmp_path / "script.py").write_text(script)
    environment = {name: v for name, v in os.environ.items() if name not in DEFAULT_ENVIRONMENT}
    result = subprocess.run(
        [sys.executable, "script.py", "+exp=rsat_qwen7b", "dry_run=true"],
        cwd=tmp_path,
        env=environment | {"PYTHONPATH": str(ROOT)},
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stderr
    assert "train_grpo" in result.stdout
    assert result.stdout.splitlines()[-1] == "true 1"


def test_user_can_enable_telemetry(empty_project):
    empty_project.monkeypatch.setenv("HF_HUB_DISABLE_TELEMETRY", "0")
    empty_project.run("+exp=echo", "dry_run=true")
    assert os.environ["HF_HUB_DISABLE_TELEMETRY"] == "0"


@pytest.mark.slow
@pytest.mark.parametrize(
    "overrides, message",
    [
        ("grpo.lerning_rate=1", "Did you mean learning_rate?"),
        (
            "+grpo.lerning_rate=1",
            "'grpo.lerning_rate' is not a setting. Did you mean learning_rate?",
        ),
        ("+sft.lora.alfa=1", "Did you mean alpha?"),
        ("+model.dtyp=float32", "'model.dtyp' is not a setting"),
        ("+sede=1", "Did you mean seed?"),
        ("+paths.stor=x", "Did you mean store?"),
        ("model=qwen7", "There is no model named 'qwen7'. Did you mean qwen7b?"),
        ("reward.weights.faithfullness=0", "Did you mean faithfulness?"),
        ("+reward.weights.parsimonie=1", "not a reward term. Did you mean parsimony?"),
        ("~reward.scorers.parsimony", "also pass '~reward.weights.parsimony'"),
        ("grpo.batch_size=6", "batch_size=6 does not divide into groups of 4"),
        ("grpo.vllm={max_model_len:9}", "Did you mean max_model_length?"),
        ("grpo.vllm={mode:server}", "needs server_base_url or server_port"),
        ("sft.epochs=many", "'sft.epochs' is 'many', and should be a valid number"),
        ("data.limit=0", "should be greater than 0"),
        ("data.split=tset", "no split 'tset'"),
        ("data=file data.path=absent.jsonl", "absent.jsonl: no such file"),
        ("data=file", "needs data.path="),
        ("data=wtq data.path=nowhere", "nowhere/data/random-split-1-train.tsv is missing"),
        ("+pipeline.train_sft.inputs.extra=teach", "does not fit its stage"),
        ("pipeline.teach.inputs.examples=train_sft", "cycle: train_sft -> teach -> train_sft"),
        ("teacher._target_=nowhere.Teacher", "could not import 'nowhere.Teacher'"),
        ("model.device=gpu", "Use auto, cpu, cuda"),
        ("model.name=./absent", "absent has no config.json"),
        ("model.name=no/such/model/name", "'no/such/model/name' is not a directory or hub id"),
        ("model=server model.name=m", "'sft.model' must be a LocalModel"),
        ("+model.trained=.", "holds no trained weights"),
        ("methods=[sft,rsatt]", "Did you mean rsat?"),
        ("methods=[sft,grpo]", "The choices are: zero_shot, post_hoc, sft, rsat."),
        ("methods=[]", "is empty"),
        ("data=file data.path=~/données.jsonl", "données.jsonl: no such file"),
        ("model.name=a(b", "quote a value"),
        ("data=file data.path=budget(1).jsonl", "budget(1).jsonl: no such file"),
        ("data=tables data.path=nowhere", "nowhere: no such file"),
        ("data.path=tables", "Add data=tables"),
        ("quickstart", "such as +exp=quickstart"),
    ],
)
def test_invalid_config_gives_one_message(empty_project, overrides, message):
    error = empty_project.run_expecting_error("+exp=rsat_small", *overrides.split())
    assert message in error
    assert "\n" not in error
    assert not (empty_project.directory / "store").exists()


def resolve_question(argument):
    override = OverridesParser.create().parse_override(normalize_argument(argument))
    config = OmegaConf.create({"question": override.value(), "ask": "${question}"})
    return OmegaConf.to_container(config, resolve=True)["ask"]


@pytest.mark.parametrize(
    "argument, expected",
    [
        ('question="A" or "B"', '"A" or "B"'),
        ("question='A, B'", "A, B"),
        ("question=it's (1)", "it's (1)"),
        ("question=${oc.env:HOME}", "${oc.env:HOME}"),
        ('question="${oc.env:HOME}"', "${oc.env:HOME}"),
        ("++question='Is ${oc.env:HOME} set?'", "Is ${oc.env:HOME} set?"),
    ],
)
def test_question_is_literal_text(argument, expected):
    assert resolve_question(argument) == expected


@given(st.lists(st.sampled_from(["${", "}", "\\", "'", '"', ",", " ", "a", "oc.env:HOME", "é"])))
def test_any_unquoted_question_round_trips(pieces):
    text = "".join(["Why", *pieces])
    assert resolve_question(f"question={text}") == text


@pytest.mark.slow
@pytest.mark.parametrize(
    "model, sft_rank, grpo_rank",
    [("qwen1_5b", 32, 16), ("llama1b", 32, 16)]
    + [(model, 64, 32) for model in ("qwen3b", "qwen7b", "llama3b", "llama8b")],
)
def test_rsat_presets_have_the_published_settings(empty_project, model, sft_rank, grpo_rank):
    config = make_job(f"exp=rsat_{model}").config
    sft, grpo = config.get_instance("sft"), config.get_instance("grpo")
    assert (sft.lora.r, sft.lora.alpha) == (sft_rank, 2 * sft_rank)
    assert (grpo.lora.r, grpo.lora.alpha) == (grpo_rank, 2 * grpo_rank)
    assert (sft.epochs, sft.batch_size, sft.learning_rate) == (3, 16, 2e-4)
    assert (grpo.group_size, grpo.batch_size, grpo.learning_rate) == (8, 16, 5e-5)
    assert (grpo.loss_type, grpo.kl, grpo.temperature, grpo.top_k) == ("grpo", 0, 0.9, 0)
    assert config.get_instance("traces").name == "rsat_traces"
    assert type(config.get_instance("teacher")).__name__ == "DatasetTeacher"
    assert model[:4] in sft.model.name.lower()


def test_rsat_models_sweep_runs_the_presets():
    sweep = OmegaConf.load(ROOT / "sweeps" / "sweep" / "rsat_models.yaml")
    presets = sweep.hydra.sweeper.params.exp.split(",")
    assert {"rsat_qwen1_5b", "rsat_llama1b"} <= set(presets) <= set(EXPERIMENTS)


@pytest.mark.slow
@pytest.mark.parametrize(
    "size, learning_rate, max_new_tokens",
    [("0_5b", 5e-6, 256), ("1_5b", 5e-6, 256), ("3b", 5e-6, 256), ("7b", 3e-6, 512)],
)
def test_craft_presets_have_the_published_settings(
    empty_project, size, learning_rate, max_new_tokens
):
    job = make_job(f"exp=craft_qwen{size}")
    sft, grpo = job.config.get_instance("sft"), job.config.get_instance("grpo")
    assert (sft.epochs, sft.learning_rate, sft.weight_decay, sft.batch_size) == (4, 5e-6, 0.01, 64)
    assert (grpo.lora, grpo.max_steps, grpo.batch_size, grpo.group_size) == (None, 312, 512, 8)
    assert (grpo.temperature, grpo.top_p, grpo.top_k, grpo.kl, grpo.clip) == (1, 0.9, 20, 0.04, 0.2)
    assert (grpo.learning_rate, grpo.max_new_tokens) == (learning_rate, max_new_tokens)
    assert job.config.get_instance("decoding").max_new_tokens == 512
    assert size.replace("_", ".") in grpo.model.name.lower()
    (train_grpo,) = [task for task in job.tasks if task.name == "train_grpo"]
    assert train_grpo.list_dependencies() == {"grpo_data"}
