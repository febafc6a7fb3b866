"""A user's working directory, in which tests run commands."""

import json
import shutil
import sys
from pathlib import Path

import pytest
from hydra import compose, initialize_config_dir

from runner import cli
from runner.job import Job

ROOT = Path(__file__).parents[2]
SHARED = ROOT.parent / "shared"
TEST_CONF = Path(__file__).parent / "conf"

needs_shared = pytest.mark.skipif(
    not (SHARED / "data").is_dir(), reason="the benchmark samples in ../shared are absent"
)


def read_jsonl(path):
    return [json.loads(line) for line in Path(path).read_text().split("\n") if line]


def write_jsonl(path, records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


def make_job(*overrides):
    search_path = f"hydra.searchpath=[file://{TEST_CONF},pkg://sweeps]"
    with initialize_config_dir(str(ROOT / "conf"), version_base="1.3"):
        config = compose("config", [search_path, *overrides], return_hydra_config=True)
    return Job(config, config.hydra)


def get_stage_keys(*overrides):
    return {task.name: task.key for task in make_job("exp=tiny", *overrides).tasks}


class Project:
    def __init__(self, directory, monkeypatch, get_empty_database):
        self.directory = directory
        self.monkeypatch = monkeypatch
        self._get_empty_database = get_empty_database
        monkeypatch.chdir(directory)
        monkeypatch.setenv("PYTHONPATH", str(ROOT))
        create_tracker = Job.create_tracker

        def create_tracker_with_database(job):
            self.copy_database()
            return create_tracker(job)

        monkeypatch.setattr(Job, "create_tracker", create_tracker_with_database)

    def use_models(self, policy, nli):
        self.monkeypatch.setenv("TINY_POLICY", policy)
        self.monkeypatch.setenv("TINY_NLI", nli)
        return self

    def copy_database(self):
        """Copying MLflow's database is seconds faster than letting a run create it."""
        if not (self.directory / "mlflow.db").exists():
            shutil.copyfile(self._get_empty_database(), self.directory / "mlflow.db")

    def copy_store(self, other):
        shutil.copytree(other.directory / "store", self.directory / "store")

    def run(self, *arguments):
        """Run the command line in this process, and return the last output directory."""
        self.monkeypatch.setattr(sys, "argv", ["runner", f"--config-dir={TEST_CONF}", *arguments])
        self.monkeypatch.setattr(sys, "excepthook", sys.excepthook)  # restores it afterwards
        cli.main()
        return self.find_last_output()

    def run_expecting_error(self, *arguments):
        """Run a command that must fail without a traceback, and return its message."""
        with pytest.raises(SystemExit) as exit_info:
            self.run(*arguments)
        return exit_info.value.code

    def find_last_output(self):
        return max(self.directory.glob("outputs/*/*"), default=None)

    def read_metrics(self):
        return json.loads((self.find_last_output() / "metrics.json").read_text())

    @property
    def mlflow(self):
        from mlflow import MlflowClient

        return MlflowClient(f"sqlite:///{self.directory}/mlflow.db")

    def list_runs(self):
        """Return the MLflow runs, oldest first."""
        experiment = self.mlflow.get_experiment_by_name("footnote")
        return self.mlflow.search_runs([experiment.experiment_id])[::-1]

    def list_stored(self, name):
        """Return the directories of the store entries of the stage `name`."""
        paths = self.directory.glob("store/v1/done/*/stage.json")
        return [path.parent for path in paths if json.loads(path.read_text())["name"] == name]
