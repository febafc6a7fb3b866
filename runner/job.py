"""One command from its config to its outputs: validation, the dry run, and the tracked run."""

import json
import logging
import platform
import shutil
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any

import yaml
from omegaconf import DictConfig
from tabulate import tabulate

from components.contract import METRICS_FILE, SUMMARY_FILE, UserError
from components.utils.files import write_json
from components.utils.hashing import list_files
from components.utils.stage_record import CURVES_FILE, RECORD_FILE, read_record
from components.utils.terminal import sanitize_terminal_text
from runner.checked_config import CheckedConfig
from runner.errors import sanitize_message
from runner.overrides import redact_override
from runner.pipeline import Pipeline, run_worker
from runner.plan import assign_keys, call_hook, compute_seed_group_key, order_tasks
from runner.ranks import Ranks, get_world_size, is_worker_rank
from runner.recorded_base import apply_recorded_bases
from runner.run_status import LOG_FILE, log_to_directory, track_run_status
from runner.store import Store

if TYPE_CHECKING:
    from runner.tracked_run import TrackedRun
    from runner.tracking import Tracker

CONFIG_FILE = "config.yaml"
LIBRARIES = ("footnote", "torch", "transformers", "peft", "trl", "accelerate", "datasets", "mlflow")


class Job:
    def __init__(self, config: DictConfig, hydra: Any) -> None:
        """Validate everything that can be validated without loading or downloading."""
        choices = hydra.runtime.choices.items()
        self.choices = {group: str(name) for group, name in choices if name and "/" not in group}
        for section in apply_recorded_bases(config, hydra.overrides.task):
            self.choices.pop(section, None)
        self.config = CheckedConfig(config)
        self.overrides = [redact_override(override) for override in hydra.overrides.task]
        self.store = Store(self.config.get_instance("paths").store)
        self.is_dry_run: bool = self.config.values["dry_run"]
        self.command: str = self.config.values["command"]
        self.tasks = []
        if self.config.missing_keys and not self.is_dry_run:
            raise UserError(f"This experiment needs {self._format_missing_keys()}.")
        if self.command == "pipeline" and not self.config.missing_keys:
            if not self.config.values["pipeline"]:
                raise UserError("Name an experiment with +exp=NAME. `python -m runner` lists them.")
            self.tasks = order_tasks(self.config.values["pipeline"])
            assign_keys(self.tasks)
            self.check_processes(get_world_size())

    def check_processes(self, process_count: int) -> None:
        for task in self.tasks:
            try:
                task.stage.check_processes(process_count)
            except UserError as error:
                raise UserError(f"{task.spec.path}: {error}") from None

    def is_stored(self) -> bool:
        """Return whether every stage is in the store and intact, under its final key."""
        if not all(self.store.contains(task.key) for task in self.tasks):
            return False
        self._pin_keys()
        return all(self.store.contains(task.key, compare_digests=True) for task in self.tasks)

    def run(self, output_directory: Path) -> None:
        if self.command not in ("pipeline", "compare") and not self.config.missing_keys:
            self.config.get_instance(self.command).run(self.store, self.is_dry_run)
        elif self.is_dry_run:
            print(self._format_dry_run())
        elif self.command == "compare":
            from runner.compare import compare_tracked_runs

            compare_tracked_runs(self.config, output_directory)
        else:
            self._run_on_ranks(output_directory)

    def log_stored_run(self, output_directory: Path, name: str, parent_id: str) -> None:
        """Run a job for which `is_stored` is true in this process, without progress messages."""
        output_directory.mkdir(parents=True, exist_ok=True)
        logging.disable(logging.INFO)
        try:
            self._run_tracked(output_directory, Ranks(on_cpu=True), name, parent_id)
        finally:
            logging.disable(logging.NOTSET)

    def create_tracker(self) -> "Tracker":
        from runner.tracking import Tracker

        return Tracker(self.config.get_instance("mlflow"))

    def _format_missing_keys(self) -> str:
        return " and ".join(f"{key}=..." for key in self.config.missing_keys)

    def _format_dry_run(self) -> str:
        if self.config.missing_keys:
            return f"The config is valid so far. To run it, add {self._format_missing_keys()}"
        rows = [
            [task.name, task.key, "stored" if self.store.contains(task.key) else "to run"]
            for task in self.tasks
        ]
        table = tabulate(rows, ["stage", "key", "state"], disable_numparse=True)
        conclusion = "The config is valid. Nothing was run."
        return f"{table}\n\n{conclusion}" if rows else conclusion

    def _pin_keys(self) -> None:
        """Resolve what a dry run cannot, such as the revision of a model that is not cached."""
        if any(has_changed is not False for has_changed in call_hook(self.tasks, "pin")):
            assign_keys(self.tasks)

    def _run_on_ranks(self, output_directory: Path) -> None:
        ranks = Ranks(on_cpu=self.config.params.get("model.device") == "cpu")
        if is_worker_rank():
            logging.disable(logging.INFO)
            run_worker(self.tasks, self.store, ranks)
        else:
            settings = self.config.get_instance("mlflow")
            name = sanitize_terminal_text(settings.run_name or self._build_run_name())
            with log_to_directory(output_directory):
                self._pin_keys()
                summary = self._run_tracked(output_directory, ranks, name, settings.parent_run)
            ranks.broadcast_message(None)
            print(f"\n{summary}\nOutputs: {output_directory}")
            for task in self.tasks:
                if task.stage.distributed:
                    print(f"Weights after {task.name}: {self.store.get_directory(task.key)}")
            uri = sanitize_message(settings.tracking_uri)
            print(f"MLflow: run '{name}' in {uri}; browse with `mlflow ui`")
        ranks.close()

    def _run_tracked(self, directory: Path, ranks: Ranks, name: str, parent_id: str | None) -> str:
        from runner.tracking import DESCRIPTION_TAG

        run = self.create_tracker().open_run(name, self.tasks[-1].key, "job", parent_id)
        with track_run_status(run):
            self._log_config(run, directory)
            Pipeline(self.tasks, self.store, run, ranks).run()
            names = self._copy_results(directory)
            summary = ""
            if SUMMARY_FILE in names:
                summary = sanitize_terminal_text((directory / SUMMARY_FILE).read_text("utf-8"))
                (directory / SUMMARY_FILE).write_text(summary, encoding="utf-8")
            code_block = "".join(f"    {line}\n" for line in summary.splitlines())
            run.set_tags({DESCRIPTION_TAG: code_block})
            # Only this run's files: with hydra.run.dir=. the directory holds the whole project.
            run.log_artifacts(filter(Path.exists, (directory / n for n in {*names, LOG_FILE})))
        return summary

    def _build_run_name(self) -> str:
        """Return the experiment's name, followed by the overrides that can affect its results."""
        ignored = ("exp=", "+exp=", "hydra.", "mlflow.", "paths.")
        overrides = [override for override in self.overrides if not override.startswith(ignored)]
        return " ".join([self.choices.get("exp", "run"), *overrides])[:200]

    def _log_config(self, run: "TrackedRun", directory: Path) -> None:
        from runner.tracking import SEED_GROUP_TAG

        text = yaml.safe_dump(self.config.redacted, sort_keys=False, allow_unicode=True)
        (directory / CONFIG_FILE).write_text(text, encoding="utf-8")
        run.log_artifacts([directory / CONFIG_FILE])
        run.log_params(self.config.params | self.choices)
        run.set_tags(
            {f"version.{name}": version(name) for name in LIBRARIES}
            | {"version.python": platform.python_version()}
            | {"footnote.overrides": " ".join(self.overrides), "footnote.outputs": str(directory)}
            | {SEED_GROUP_TAG: compute_seed_group_key(self.tasks)}
        )

    def _copy_results(self, directory: Path) -> set[str]:
        """Copy the last stage's files to `directory`, and return their top-level names."""
        entry = self.store.get_directory(self.tasks[-1].key)
        names = {METRICS_FILE}
        for source in list_files(entry):
            if source.name not in (RECORD_FILE, CURVES_FILE):
                relative_path = source.relative_to(entry)
                (directory / relative_path).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(source, directory / relative_path)  # without a read-only mode
                names.add(relative_path.parts[0])
        stages = {}
        for task in self.tasks:
            stage_directory = self.store.get_directory(task.key)
            record = asdict(read_record(stage_directory))
            del record["files"]
            stages[task.name] = record | {"name": task.name, "folder": str(stage_directory)}
        metrics_path = entry / METRICS_FILE
        metrics = json.loads(metrics_path.read_bytes()) if metrics_path.exists() else {}
        write_json(directory / METRICS_FILE, metrics | {"stages": stages})
        return names
