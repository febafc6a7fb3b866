"""Logs to one MLflow run. During an outage, requests are queued and then replayed in order."""

import logging
import re
import time
from collections import deque
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from mlflow import MlflowClient
from mlflow.entities import Metric, Param, Run, RunTag
from mlflow.exceptions import MlflowException
from requests import RequestException

from components.utils.credentials import redact_text
from components.utils.terminal import sanitize_terminal_text
from runner.store import Point

logger = logging.getLogger(__name__)

ERROR_TAG = "footnote.error"
MAX_VALUE_LENGTH = 5000  # just under MLflow's limits; config.yaml holds the full values
RETRY_INTERVAL_SECONDS = 60


def sanitize_metric_name(name: str) -> str:
    name = re.sub(r"[^\w\-. /]", "_", name.replace("@", "_at_"))
    # MLflow also rejects a name that is not a normalized relative path.
    return "/".join(segment.strip(".") or "_" for segment in name.split("/"))[:250]


class TrackedRun:
    def __init__(self, client: MlflowClient, run: Run) -> None:
        self._client = client
        self._initial_data = run.data  # what an earlier attempt of a resumed run logged
        self._queue: deque[Callable[[], object]] = deque()
        self._retry_time: float | None = None  # None while MLflow is reachable
        self.id: str = run.info.run_id
        self.name: str = run.info.run_name

    def set_tags(self, tags: Mapping[str, str]) -> None:
        entries = [
            RunTag(sanitize_metric_name(name), sanitize_terminal_text(value)[:MAX_VALUE_LENGTH])
            for name, value in tags.items()
        ]
        self._send_request(self._client.log_batch, tags=entries)

    def log_params(self, params: Mapping[str, object]) -> None:
        """MLflow's params are immutable, so a value that changes on resume is logged as a tag."""
        texts = {
            sanitize_metric_name(name): sanitize_terminal_text(str(value))[:MAX_VALUE_LENGTH]
            for name, value in params.items()
        }
        logged = self._initial_data.params
        new_params = [Param(name, text) for name, text in texts.items() if name not in logged]
        self._send_request(self._client.log_batch, params=new_params)
        changed = {name: text for name, text in texts.items() if logged.get(name, text) != text}
        self.set_tags({f"resumed.{name}": text for name, text in changed.items()})

    def log_points(self, prefix: str, points: Iterable[Point]) -> None:
        metrics = [
            Metric(
                sanitize_metric_name(prefix + point.name), point.value, point.time_ms, point.step
            )
            for point in points
        ]
        if metrics:
            self._send_request(self._client.log_batch, metrics=metrics)

    def log_metrics(self, prefix: str, metrics: Mapping[str, float]) -> None:
        logged, time_ms = self._initial_data.metrics, int(time.time() * 1000)
        points = [
            Point(name, float(value), 0, time_ms)
            for name, value in metrics.items()
            if logged.get(sanitize_metric_name(prefix + name)) != value
        ]
        self.log_points(prefix, points)

    def log_artifacts(self, paths: Iterable[Path]) -> None:
        """Upload each file or directory in `paths`, under its base name."""
        for path in paths:
            if path.is_dir():
                self._send_request(self._client.log_artifacts, str(path), path.name)
            else:
                self._send_request(self._client.log_artifact, str(path))

    def end_run(self, status: str, error: str | None = None) -> None:
        if error:
            self.set_tags({ERROR_TAG: error})
        self._queue.append(partial(self._client.set_terminated, self.id, status))
        self._flush_queue()
        if self._queue:
            logger.warning(
                "MLflow is still unreachable, so its record of this run is incomplete. The results "
                "are on disk, and the same command logs them without recomputing anything."
            )

    def _send_request(self, method: Callable[..., object], *args: Any, **kwargs: Any) -> None:
        self._queue.append(partial(method, self.id, *args, **kwargs))
        if self._retry_time is None or time.monotonic() >= self._retry_time:
            self._flush_queue()

    def _flush_queue(self) -> None:
        while self._queue:
            request = self._queue.popleft()
            try:
                request()
            except (MlflowException, RequestException) as error:
                if not _is_outage(error):
                    raise
                if self._retry_time is None:
                    logger.warning(
                        "MLflow is unreachable; the run continues. %.200s", redact_text(str(error))
                    )
                self._queue.appendleft(request)
                self._retry_time = time.monotonic() + RETRY_INTERVAL_SECONDS
                return
        self._retry_time = None


def _is_outage(error: Exception) -> bool:
    """MLflow gives a connection error the status 500."""
    status = error.get_http_status_code() if isinstance(error, MlflowException) else 500
    return status >= 500 or status == 429
