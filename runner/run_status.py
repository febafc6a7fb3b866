"""Records how a run ends: its status in MLflow, and its log and error in its output directory."""

import logging
import signal
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from runner.errors import format_error, sanitize_message

if TYPE_CHECKING:
    from runner.tracked_run import TrackedRun

ERROR_FILE = "error.txt"
LOG_FILE = "run.log"


class Terminated(BaseException):
    """Raised on SIGTERM, as KeyboardInterrupt is on SIGINT."""


class SanitizingFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return sanitize_message(super().format(record))


@contextmanager
def track_run_status(run: "TrackedRun") -> Iterator[None]:
    """End `run` as FINISHED, FAILED or KILLED, according to how the block exits."""

    def raise_terminated(*_: object) -> None:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)  # a launcher and a sweep may both send it
        raise Terminated

    previous_handler = signal.signal(signal.SIGTERM, raise_terminated)
    try:
        yield
    except (KeyboardInterrupt, Terminated):
        run.end_run("KILLED")
        raise
    except BaseException as error:
        with suppress(Exception):  # a failure to record `error` must not replace it
            run.end_run("FAILED", format_error(error))
        raise
    else:
        run.end_run("FINISHED")
    finally:
        signal.signal(signal.SIGTERM, previous_handler)


@contextmanager
def log_to_directory(directory: Path) -> Iterator[None]:
    (directory / ERROR_FILE).unlink(missing_ok=True)  # from an earlier run in this directory
    handler = logging.FileHandler(directory / LOG_FILE, encoding="utf-8")
    handler.setFormatter(SanitizingFormatter("%(asctime)s %(message)s"))
    logging.root.addHandler(handler)
    try:
        yield
    except Exception as error:
        with suppress(OSError):  # the disk may be full
            (directory / ERROR_FILE).write_text(format_error(error), encoding="utf-8")
        raise
    finally:
        logging.root.removeHandler(handler)
        with suppress(OSError):
            handler.close()
