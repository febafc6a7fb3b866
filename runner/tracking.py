"""Finds, starts and resumes MLflow runs. Importing this module imports MLflow."""

import os
import socket
from contextlib import nullcontext
from pathlib import Path

import psutil
from filelock import FileLock
from mlflow import MlflowClient
from mlflow.entities import Run
from mlflow.exceptions import MlflowException
from sqlalchemy.exc import DatabaseError, OperationalError

from components.contract import UserError
from components.utils.credentials import redact_text
from runner.settings import Tracking
from runner.tracked_run import ERROR_TAG, TrackedRun

KEY_TAG = "footnote.key"  # the key of the last stage; for a sweep, a digest of its jobs
KIND_TAG = "footnote.kind"  # "job" or "sweep"
PROCESS_TAG = "footnote.process"  # "HOST PID"
SEED_GROUP_TAG = "footnote.family"  # equal for runs that differ only in their seed
SWEEP_TAG = "footnote.sweep"
JOBS_TAG = "footnote.jobs"  # a sweep's job names in grid order, which determines the baseline
PARENT_TAG = "mlflow.parentRunId"
DESCRIPTION_TAG = "mlflow.note.content"


class Tracker:
    def __init__(self, settings: Tracking, may_create: bool = True) -> None:
        uri, artifact_location = settings.tracking_uri, None
        self._lock: FileLock | nullcontext[None] = nullcontext()
        if uri.startswith("sqlite:///"):
            database = Path(uri.removeprefix("sqlite:///")).expanduser().resolve()
            uri = f"sqlite:///{database}"
            artifact_location = (database.parent / "mlartifacts").as_uri()
            self._lock = FileLock(f"{database}.lock")  # concurrent jobs race to create the tables
        try:
            with self._lock:
                self.client = MlflowClient(uri)
                if not may_create and not self.client.get_experiment_by_name(settings.experiment):
                    raise UserError(
                        f"{uri} has no runs under '{settings.experiment}'. Run an experiment "
                        "first, or check mlflow.tracking_uri and mlflow.experiment."
                    )
                self._experiment_id = self._open_experiment(settings.experiment, artifact_location)
        except MlflowException as error:
            raise UserError(
                f"Could not use MLflow at {uri}: {redact_text(error.message)[:300]} "
                "Check mlflow.tracking_uri and mlflow.experiment."
            ) from error
        except OperationalError:  # a full or read-only disk, which runner.errors explains
            raise
        except DatabaseError as error:
            raise UserError(
                f"The MLflow database {uri} is corrupt ({error.orig}). Restore or remove it, or "
                "set another mlflow.tracking_uri. The stage store is not affected."
            ) from None

    def _open_experiment(self, name: str, artifact_location: str | None) -> str:
        experiment = self.client.get_experiment_by_name(name)
        if experiment is None:
            # This tag makes MLflow's UI show training runs instead of LLM traces.
            tags = {"mlflow.experimentKind": "custom_model_development"}
            return self.client.create_experiment(name, artifact_location, tags)
        if experiment.lifecycle_stage != "active":
            raise UserError(
                f"MLflow's experiment '{name}' is deleted. Set another mlflow.experiment."
            )
        return experiment.experiment_id

    def search_runs(self, query: str) -> list[Run]:
        """Return the matching runs, newest first. Never interpolate free text into `query`."""
        runs, page_token = [], None
        while True:
            page = self.client.search_runs([self._experiment_id], query, page_token=page_token)
            runs += page
            if not (page_token := page.token):
                return runs

    def find_children(self, parent_id: str) -> dict[str, Run]:
        """Return the newest child run of each name."""
        runs = self.search_runs(f"tags.`{PARENT_TAG}` = '{parent_id}'")
        return {run.info.run_name: run for run in reversed(runs)}

    def open_run(self, name: str, key: str, kind: str, parent_id: str | None = None) -> TrackedRun:
        """Resume the unfinished run that has this `key`, or start a new run."""
        with self._lock:
            self._close_dead_runs()
            run = self._find_resumable_run(name, key, parent_id) or self._create_run(
                name, parent_id
            )
            if ERROR_TAG in run.data.tags:
                self.client.delete_tag(run.info.run_id, ERROR_TAG)
            tracked = TrackedRun(self.client, run)
            process = f"{socket.gethostname()} {os.getpid()}"
            tracked.set_tags({KEY_TAG: key, KIND_TAG: kind, PROCESS_TAG: process})
            self.client.update_run(tracked.id, status="RUNNING")
        return tracked

    def end_child(self, parent_id: str, name: str, status: str, error: str) -> None:
        """Record the end of a job that could not do so itself, or that never started its run."""
        run = self.find_children(parent_id).get(name) or self._create_run(name, parent_id)
        child = TrackedRun(self.client, run)
        child.set_tags({KIND_TAG: "job"})
        child.end_run(status, error)

    def _find_resumable_run(self, name: str, key: str, parent_id: str | None) -> Run | None:
        if parent_id:
            child = self.find_children(parent_id).get(name)
            if child and child.data.tags.get(KEY_TAG, key) != key:  # its data has changed since
                self.client.delete_tag(child.info.run_id, PARENT_TAG)
                return None
            return child
        runs = self.search_runs(f"tags.`{KEY_TAG}` = '{key}'")
        latest = next((run for run in runs if PARENT_TAG not in run.data.tags), None)
        return latest if latest and latest.info.status in ("FAILED", "KILLED") else None

    def _create_run(self, name: str, parent_id: str | None) -> Run:
        tags = {PARENT_TAG: parent_id} if parent_id else {}
        return self.client.create_run(self._experiment_id, run_name=name, tags=tags)

    def _close_dead_runs(self) -> None:
        """Mark as KILLED the runs of this host whose process is gone, as after SIGKILL."""
        for run in self.search_runs("attributes.status = 'RUNNING'"):
            host, _, pid = run.data.tags.get(PROCESS_TAG, "").rpartition(" ")
            if host == socket.gethostname() and not psutil.pid_exists(int(pid)):
                self.client.set_terminated(run.info.run_id, "KILLED")
