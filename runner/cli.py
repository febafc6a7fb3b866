"""The command line: passes the arguments to Hydra, and prints expected failures as one message."""

import logging
import os
import sys
import traceback
import warnings
from contextlib import chdir
from pathlib import Path
from typing import Any

import hydra
from hydra.core.hydra_config import HydraConfig
from omegaconf import DictConfig

from runner.allocator import keep_freed_memory
from runner.errors import describe_expected_error, sanitize_message
from runner.job import Job
from runner.overrides import (
    insert_override,
    is_override,
    normalize_argument,
    register_override_secrets,
)
from runner.process import exit_with_parent
from runner.ranks import is_worker_rank
from runner.run_status import SanitizingFormatter, Terminated

ROOT = Path(__file__).parent.parent

# With any of these overrides, a command creates no output directory.
NO_OUTPUT_OVERRIDES = {"dry_run=true", "exp=ask", "exp=export", "exp=store"}

DEFAULT_ENVIRONMENT = {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "MLFLOW_LOGGING_LEVEL": "WARNING",
    "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "2",  # TrackedRun retries later, without blocking training
    "TRANSFORMERS_VERBOSITY": "error",
    "HF_HUB_VERBOSITY": "error",
    "TQDM_DELAY": "5",  # seconds before a library shows a progress bar
}


class WrappedError(BaseException):
    """Passes an exception through Hydra, which would print every override, including secrets."""


@hydra.main(config_path="../conf", config_name="config", version_base="1.3")
def _run_job(config: DictConfig) -> None:
    hydra_config = HydraConfig.get()
    try:
        # Relative paths refer to where the command was typed, also with hydra.job.chdir=true.
        with chdir(hydra_config.runtime.cwd):
            Job(config, hydra_config).run(Path(hydra_config.runtime.output_dir))
    except Exception as error:
        raise WrappedError(error) from None


def _run_hydra() -> None:
    try:
        _run_job()
    except WrappedError as wrapped:
        raise wrapped.args[0] from wrapped.args[0].__cause__


def main() -> None:
    arguments = sys.argv[1:]
    if not arguments:
        print(format_experiment_list())
        return
    loggers = _configure_process()
    from tqdm.contrib.logging import logging_redirect_tqdm  # tqdm reads the environment on import

    sys.argv[1:] = map(normalize_argument, arguments)
    for override in filter(is_override, sys.argv[1:]):
        register_override_secrets(override)
    if is_worker_rank() or NO_OUTPUT_OVERRIDES & set(map(str.lower, sys.argv)):
        sys.argv[1:] = insert_override(sys.argv[1:], "hydra.run.dir=.")
    try:
        with logging_redirect_tqdm(loggers):  # keeps log lines out of progress bars
            _run_hydra()
    except Exception as error:
        if (message := describe_expected_error(error, arguments)) is None:
            raise
        sys.exit(f"Error: {message}")
    except (KeyboardInterrupt, Terminated) as interruption:
        print("\nStopped. The same command resumes the run.", file=sys.stderr)
        sys.exit(143 if isinstance(interruption, Terminated) else 130)


def _configure_process() -> list[logging.Logger]:
    """Set the process-wide state that only the command line may change. Return our loggers."""
    for name, value in DEFAULT_ENVIRONMENT.items():
        os.environ.setdefault(name, value)
    os.environ["HYDRA_FULL_ERROR"] = "1"  # makes Hydra raise its errors instead of printing them
    keep_freed_memory()
    exit_with_parent()
    sys.excepthook = _print_sanitized_traceback
    if not sys.warnoptions:
        warnings.filterwarnings("ignore", module=r"(torch|transformers|peft|trl|accelerate)\b")
    logging.getLogger("hydra.utils").disabled = True  # it logs the errors that it also raises
    logging.raiseExceptions = False  # on a full disk, each log line would print a traceback
    handler = logging.StreamHandler(sys.stdout)
    handler.setFormatter(SanitizingFormatter())
    loggers = [logging.getLogger(package) for package in ("runner", "components")]
    for logger in loggers:
        logger.setLevel(logging.INFO)
        logger.handlers = [handler]
    return loggers


def _print_sanitized_traceback(*exception_info: Any) -> None:
    sys.stderr.write(sanitize_message("".join(traceback.format_exception(*exception_info))))


def format_experiment_list() -> str:
    """List the experiments and sweeps, each with the comment on the second line of its file."""
    sections = {
        "Experiments: python -m runner +exp=NAME": ROOT / "conf" / "exp",
        "Sweeps: python -m runner -m +sweep=NAME": ROOT / "sweeps" / "sweep",
    }
    lines = []
    for heading, directory in sections.items():
        lines.append(heading)
        for path in sorted(directory.glob("*.yaml")):
            description = path.read_text(encoding="utf-8").splitlines()[1].removeprefix("# ")
            lines.append(f"  {path.stem:<22}{description}")
        lines.append("")
    return "\n".join([*lines, "Add dry_run=true to check a command without running it."])
