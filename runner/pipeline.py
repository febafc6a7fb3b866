"""Runs the tasks of a pipeline in order, reusing the results that are in the store."""

import gc
import logging
import sys
import time
from typing import TYPE_CHECKING, Any

from components.contract import Metrics, Workspace
from components.utils.credentials import redact_secrets
from components.utils.stage_record import StageRecord, read_record
from runner.plan import Task, call_hook
from runner.ranks import Ranks
from runner.store import MetricHistory, Store

if TYPE_CHECKING:
    from runner.tracked_run import TrackedRun

logger = logging.getLogger(__name__)


class Pipeline:
    def __init__(self, tasks: list[Task], store: Store, run: "TrackedRun", ranks: Ranks) -> None:
        self._tasks = tasks
        self._store = store
        self._run = run
        self._ranks = ranks

    def run(self) -> None:
        call_hook([task for task in self._tasks if not self._is_stored(task)], "preflight")
        for position, task in enumerate(self._tasks, 1):
            label = f"[{position}/{len(self._tasks)}] {task.name}"
            record, is_reused = self._reuse_or_compute_task(task, label)
            status = "reused" if is_reused else f"done in {record.seconds:.0f} s"
            is_last = task is self._tasks[-1]
            logger.info(
                "%s: %s%s", label, status, "" if is_last else _format_counts(record.metrics)
            )
            self._run.log_metrics("" if is_last else f"{task.name}/", record.metrics)
            self._run.log_metrics("seconds/", {task.name: record.seconds})
            tags = record.facts | {"key": task.key, "reused": str(is_reused).lower()}
            self._run.set_tags({f"{task.name}.{name}": value for name, value in tags.items()})

    def _is_stored(self, task: Task) -> bool:
        return self._store.contains(task.key, compare_digests=True)

    def _reuse_or_compute_task(self, task: Task, label: str) -> tuple[StageRecord, bool]:
        """Return the record of `task`, and whether it was reused."""
        directory = self._store.get_directory(task.key)
        if not self._is_stored(task):  # reuse takes no lock, so that a read-only store works
            with self._store.lock_entry(task.key):
                if not self._is_stored(task):  # the previous holder of the lock may have stored it
                    logger.info("%s ...", label)
                    return self._compute_task(task), False
        self._store.mark_used(task.key)
        self._run.log_points(f"{task.name}/", MetricHistory(directory).points)
        return read_record(directory), True

    def _compute_task(self, task: Task) -> StageRecord:
        workspace = self._store.begin_entry(task.key, task.name)
        if task.stage.distributed:
            workspace.metadata["run"] = self._run.name  # identifies the weights in +exp=store
        history = MetricHistory(self._store.get_unfinished_directory(task.key))
        prefix = f"{task.name}/"
        self._run.log_points(prefix, history.points)
        workspace.log = lambda metrics, step: self._run.log_points(
            prefix, history.append_metrics(metrics, step)
        )
        inputs = task.map_inputs(lambda dependency: self._store.get_directory(dependency.key))
        if task.stage.distributed:
            self._ranks.broadcast_message((task.name, task.key, inputs))
        start_time = time.perf_counter()
        metrics = _run_stage(task, workspace, inputs)
        seconds = time.perf_counter() - start_time
        dependency_names = task.list_dependencies()
        is_final = workspace.is_final and all(
            self._store.contains(other.key)
            for other in self._tasks
            if other.name in dependency_names
        )
        metadata = redact_secrets(workspace.metadata)
        record = StageRecord(task.name, task.key, seconds, metrics, metadata, is_final)
        self._store.commit_entry(record)
        return record


def run_worker(tasks: list[Task], store: Store, ranks: Ranks) -> None:
    """Run each distributed stage that rank 0 broadcasts, until it broadcasts None."""
    tasks_by_name = {task.name: task for task in tasks}
    while message := ranks.broadcast_message():
        name, key, inputs = message
        _run_stage(tasks_by_name[name], store.get_workspace(key), inputs)


def _run_stage(task: Task, workspace: Workspace, inputs: dict[str, Any]) -> Metrics:
    metrics = task.stage.run(workspace, **inputs)
    released = call_hook([task], "release")
    # A full collection takes about 0.3 s once torch is imported, so it needs a model to free.
    if released and (torch := sys.modules.get("torch")):
        gc.collect()
        torch.cuda.empty_cache()
    return metrics


def _format_counts(metrics: Metrics) -> str:
    counts = [f"{name} {value:.6g}" for name, value in metrics.items() if value]
    return f" ({', '.join(counts)})" if counts else ""
