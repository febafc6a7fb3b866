"""Sweeps: their grids, their jobs' processes, and their records in MLflow."""

import os
import re
import signal
import subprocess
import sys
import time
import zipfile

import psutil
import pytest

from runner.launch import SweepOptions, assign_gpu_slots
from tests.support.fork import run_forked
from tests.support.project import ROOT, TEST_CONF

slow = pytest.mark.slow

SWEEP_SIZES = {
    "rsat_models": 6,
    "rsat_rewards": 8,
    "seeds": 3,
    "rsat_models_small": 2,
    "rsat_rewards_small": 4,
    "seeds_small": 3,
    "craft_variants": 5,
    "craft_sizes": 4,
    "craft_rewards": 3,
    "tattoo_rewards": 5,
    "tattoo_search": 3,
    "study_rewards": 5,
    "study_methods": 2,
    "study_craft": 3,
    "sql_and_rsat": 6,
}


@pytest.fixture(autouse=True)
def hide_gpus(monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")


@pytest.fixture
def fork_jobs(monkeypatch):
    def run_job(arguments, process_count, directory, console_path, environment):
        return run_forked(arguments, directory, console_path, environment)

    monkeypatch.setattr("runner.launch.run_process", run_job)


def find_last_sweep(project):
    """Return the parent run, and its children by name."""
    runs = project.list_runs()
    parent = [run for run in runs if run.data.tags["footnote.kind"] == "sweep"][-1]
    children = [r for r in runs if r.data.tags.get("mlflow.parentRunId") == parent.info.run_id]
    assert len({run.info.run_name for run in children}) == len(children)
    return parent, {run.info.run_name: run for run in children}


def get_statuses(children):
    return {name.partition("=")[2]: run.info.status for name, run in children.items()}


def wait_until(condition, timeout=200):
    deadline = time.monotonic() + timeout
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.1)


@slow
def test_reward_sweep_trains_sft_once_and_nothing_on_repeat(project, fork_jobs, capsys):
    command = ["+sweep=rsat_rewards_small", "+exp=tiny", "hydra.sweeper.parallel=2"]
    command += ["methods=[sft,rsat]", "sft.max_steps=1", "grpo.max_steps=2"]
    project.run("-m", *command)
    assert (len(project.list_stored("train_sft")), len(project.list_stored("train_grpo"))) == (1, 4)
    assert re.search("ablation=no_parsimony +ablation=full", capsys.readouterr().out)
    first_parent, _ = find_last_sweep(project)

    project.monkeypatch.setattr("runner.launch.run_process", None)
    project.run(*command)  # a sweep file needs no -m
    parent, children = find_last_sweep(project)
    assert parent.info.run_id != first_parent.info.run_id
    assert list(children)[:2] == ["ablation=full", "ablation=no_faithfulness"]
    assert all("train_sft/loss" in child.data.metrics for child in children.values())
    artifacts = {artifact.path for artifact in project.mlflow.list_artifacts(parent.info.run_id)}
    assert {"results.md", "results.csv", "ablations.tex", "reward_curves.png"} <= artifacts

    baseline = "compare.baseline='ablation=no_parsimony'"
    project.run("+exp=compare", "runs.sweep=rsat_rewards_small", baseline)
    assert re.search("ablation=full +ablation=no_parsimony", capsys.readouterr().out)


@slow
def test_failed_or_killed_job_does_not_stop_the_others(empty_project, fork_jobs):
    for _ in range(2):
        grid = "echo.failure_mode=none,raise,SIGKILL,SIGTERM,last"
        assert "3 of 5 jobs did not finish" in empty_project.run_expecting_error(
            "-m", "+exp=echo", grid
        )
    parent, children = find_last_sweep(empty_project)
    assert get_statuses(children) == {
        "none": "FINISHED",
        "raise": "FAILED",
        "SIGKILL": "KILLED",
        "SIGTERM": "KILLED",
        "last": "FINISHED",
    }
    assert len(empty_project.list_runs()) == 6  # the second attempt resumed the same runs
    assert "this stage is broken" in parent.data.tags["mlflow.note.content"]


@slow
def test_submitit_reports_each_job_and_keeps_relative_paths(empty_project):
    command = ["-m", "+exp=echo", "hydra/launcher=submitit_local", "hydra.job.chdir=true"]
    error = empty_project.run_expecting_error(*command, "echo.failure_mode=raise,SIGKILL,none")
    assert "2 of 3 jobs did not finish" in error
    _, children = find_last_sweep(empty_project)
    assert get_statuses(children) == {"raise": "FAILED", "SIGKILL": "KILLED", "none": "FINISHED"}


@slow
def test_eight_concurrent_jobs_share_one_stage(empty_project, fork_jobs):
    """The jobs differ only in a secret, which is unkeyed, and is redacted from their names."""
    grid = "+echo.options.api_key=" + ",".join(f"key{index}" for index in range(8))
    empty_project.run("-m", "+exp=echo", grid, "hydra.sweeper.parallel=8")
    _, children = find_last_sweep(empty_project)
    assert len(children) == 8 and len(empty_project.list_runs()) == 9
    assert all(name.startswith("echo.options.api_key=***") for name in children)
    assert len({run.data.tags["footnote.process"] for run in children.values()}) == 8
    assert sum(run.data.tags["report.reused"] == "false" for run in children.values()) == 1


@slow
@pytest.mark.parametrize("signal_number", [signal.SIGKILL, signal.SIGUSR2])
def test_job_ends_with_its_parent(empty_project, signal_number):
    """At a time limit, submitit sends SIGUSR2, and its handler raises SystemExit."""
    project = empty_project
    project.copy_database()
    arguments = [f"--config-dir={TEST_CONF}", "+exp=echo", "echo.failure_mode=hang"]
    script = (
        "import signal, sys; from runner.process import run_process\n"
        "signal.signal(signal.SIGUSR2, lambda *_: sys.exit(1))\n"
        "run_process(sys.argv[1:], 1, '.', None, {})"
    )
    pid_path = project.directory / "hanging"
    with subprocess.Popen([sys.executable, "-c", script, *arguments]) as parent:
        wait_until(lambda: pid_path.exists() and pid_path.read_text())
        job = psutil.Process(int(pid_path.read_text()))
        parent.send_signal(signal_number)
    wait_until(lambda: project.list_runs()[0].info.status != "RUNNING")
    assert project.list_runs()[0].info.status == "KILLED"
    assert not project.list_stored("report")
    wait_until(lambda: not job.is_running() or job.status() == psutil.STATUS_ZOMBIE)


@slow
def test_slurm_jobs_are_requeued_at_their_time_limit(empty_project):
    limits = []

    def record_limit(plugin, launch):
        limits.append(plugin.params["max_num_timeout"])
        return 0

    empty_project.monkeypatch.setattr("runner.launch._submit_job", record_limit)
    empty_project.run("-m", "+exp=echo", "hydra/launcher=submitit_slurm")
    assert limits == [20]


@slow
def test_ranks_and_baseline_are_checked_before_a_sweep_runs(empty_project):
    command = ["-m", "+exp=quickstart", "seed=0,1", "dry_run=true"]
    assert "among 4 processes" in empty_project.run_expecting_error(
        *command, "hydra.sweeper.gpus_per_job=4"
    )
    assert "names no run" in empty_project.run_expecting_error(*command, "compare.baseline=nope")


def test_jobs_are_distributed_over_the_gpus():
    assert assign_gpu_slots(SweepOptions(), ["3", "5"]) == [["3"], ["5"]]
    assert assign_gpu_slots(SweepOptions(2), list("01234")) == [["0", "1"], ["2", "3"]]
    assert assign_gpu_slots(SweepOptions(parallel=3), ["0", "1"]) == [["0"], ["1"], ["0"]]
    assert assign_gpu_slots(SweepOptions(), []) == [None]


def test_every_sweep_has_an_expected_size():
    assert {path.stem for path in (ROOT / "sweeps" / "sweep").iterdir()} == set(SWEEP_SIZES)


@slow
def test_wheel_runs_each_sweep_beside_user_packages_of_the_same_names(tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", str(tmp_path)]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "site")
    for name in ("conf", "components", "sweeps"):
        (tmp_path / "work" / name).mkdir(parents=True)
        (tmp_path / "work" / name / "__init__.py").write_text("raise RuntimeError('shadowed')")
    script = (  # `python -m runner` for each sweep, in one interpreter
        "import contextlib, runner.__main__, sys\n"
        "print(runner.__file__)\n"
        "for name in sys.argv[1:]:\n"
        "    sys.argv[1:] = ['-m', f'+sweep={name}', 'dry_run=true']\n"
        "    with contextlib.suppress(SystemExit): runner.__main__.main()\n"
    )
    result = subprocess.run(
        [sys.executable, "-c", script, *SWEEP_SIZES],
        cwd=tmp_path / "work",
        env=os.environ | {"PYTHONPATH": str(tmp_path / "site")},
        capture_output=True,
        text=True,
    )
    assert result.stdout.startswith(str(tmp_path / "site")), result.stderr
    sizes = re.findall(r"(\d+) jobs, \1 valid", result.stdout)
    assert list(map(int, sizes)) == list(SWEEP_SIZES.values())
