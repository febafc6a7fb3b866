"""A sweep: validates every job, runs each in its own process, and compares their results."""

import itertools
import logging
import sys
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override
from tabulate import tabulate

from components.contract import UserError
from components.utils.hashing import compute_digest
from components.utils.spelling import deduplicate_names
from runner.errors import describe_expected_error, sanitize_message
from runner.job import Job
from runner.launch import JobLaunch, JobLauncher, SweepOptions
from runner.overrides import redact_override
from runner.run_status import ERROR_FILE, track_run_status
from runner.spec import ConfigValidator

if TYPE_CHECKING:
    from runner.tracking import Tracker

logger = logging.getLogger(__name__)


@dataclass
class SweepJob:
    """One point of the grid: a validated `job`, or the `error` that makes it invalid."""

    name: str
    overrides: list[str]
    job: Job | None
    error: str = ""


def run_sweep(context: Any, config: Any, arguments: list[str], options: dict[str, Any]) -> None:
    """Run the grid of `options["params"]` and the command line's `arguments`."""
    grid = [f"{key}={values}" for key, values in (options.pop("params") or {}).items()]
    validated = ConfigValidator({}).validate_value(options, "hydra.sweeper", SweepOptions).instance
    launcher = JobLauncher(context, config, validated)
    parser = OverridesParser.create(config_loader=context.config_loader)
    points = _expand_grid(parser.parse_overrides(grid + arguments))
    sweep_jobs = [_validate_job(launcher, name, overrides) for name, overrides in points.items()]
    valid_jobs = [sweep_job.job for sweep_job in sweep_jobs if sweep_job.job]
    if not valid_jobs:
        raise UserError(sweep_jobs[0].error)
    first_job = valid_jobs[0]
    if first_job.command != "pipeline":
        raise UserError(f"The {first_job.command} command cannot be swept. Remove -m.")
    first_job.config.get_instance("compare").require_baseline(list(points))
    for sweep_job in sweep_jobs:
        if sweep_job.error:
            logger.error("Error in job %s: %s", sweep_job.name, sweep_job.error)
    if first_job.is_dry_run:
        print(_format_dry_run(sweep_jobs))
        sys.exit(1 if len(valid_jobs) < len(sweep_jobs) else 0)
    _run_tracked_sweep(first_job, sweep_jobs, launcher, arguments)


def _run_tracked_sweep(
    first_job: Job, sweep_jobs: list[SweepJob], launcher: JobLauncher, arguments: list[str]
) -> None:
    from runner.compare import attach_comparison
    from runner.tracking import JOBS_TAG, SWEEP_TAG

    tracker = first_job.create_tracker()
    run_name = first_job.config.get_instance("mlflow").run_name
    name = run_name or first_job.choices.get("sweep") or first_job.choices.get("exp", "run")
    axes = [redact_override(argument) for argument in arguments if "," in argument]
    title = run_name or " ".join([f"sweep {name}", *axes])[:200]
    key = compute_digest([sorted(map(redact_override, job.overrides)) for job in sweep_jobs])
    parent = tracker.open_run(title, key, "sweep")
    directory = Path(launcher.config.hydra.sweep.dir).resolve()
    with track_run_status(parent):
        parent.set_tags({SWEEP_TAG: name, JOBS_TAG: "\n".join(job.name for job in sweep_jobs)})
        overrides = " ".join(map(redact_override, arguments))
        parent.log_params({"jobs": len(sweep_jobs), "overrides": overrides})
        failed_names = _run_jobs(sweep_jobs, tracker, parent.id, directory, launcher)
        children = tracker.find_children(parent.id)
        runs = [children[job.name] for job in sweep_jobs if job.name in children]
        print(attach_comparison(first_job.config, tracker, runs, parent, directory / "compare"))
        if failed_names:
            raise UserError(
                f"{len(failed_names)} of {len(sweep_jobs)} jobs did not finish: "
                f"{'; '.join(failed_names)}. The same command resumes them, and reuses the rest."
            )


def _expand_grid(overrides: list[Override]) -> dict[str, list[str]]:
    """Return the overrides of each grid point, by a name that lists only the varying ones."""
    axes: dict[str, list[str]] = {}
    for override in overrides:
        key = override.get_key_element()
        if not override.is_sweep_override():
            values = [override.input_line or ""]
        elif override.is_discrete_sweep():
            values = [f"{key}={value}" for value in override.sweep_string_iterator()]
        else:
            raise UserError(f"'{key}' sweeps an interval. List its values: {key}=a,b,c.")
        axes[key.lstrip("+")] = list(dict.fromkeys(values))  # a later override replaces an earlier
    points = [list(point) for point in itertools.product(*axes.values())]
    is_varying = [len(values) > 1 for values in axes.values()]
    names = [
        " ".join(redact_override(o).lstrip("+") for o in itertools.compress(point, is_varying))
        for point in points
    ]
    # Points that differ only in a redacted value have equal names.
    names = deduplicate_names(sanitize_message(name) or "job" for name in names)
    return dict(zip(names, points, strict=True))


def _validate_job(launcher: JobLauncher, name: str, overrides: list[str]) -> SweepJob:
    try:
        config = launcher.hydra_context.config_loader.load_sweep_config(launcher.config, overrides)
        job = Job(config, config.hydra)
        job.check_processes(launcher.options.gpus_per_job)
    except Exception as error:
        if (message := describe_expected_error(error, overrides)) is None:
            raise
        return SweepJob(name, overrides, None, message)
    return SweepJob(name, overrides, job)


def _format_dry_run(sweep_jobs: list[SweepJob]) -> str:
    planned_keys: set[str] = set()
    rows = []
    for sweep_job in sweep_jobs:
        if job := sweep_job.job:
            pending = {task.key: task for task in job.tasks if not job.store.contains(task.key)}
            new_tasks = [task for key, task in pending.items() if key not in planned_keys]
            training = ", ".join(task.name for task in new_tasks if task.stage.distributed)
            rows.append([sweep_job.name, len(job.tasks), len(new_tasks), training or "none"])
            planned_keys |= pending.keys()
    table = tabulate(rows, ["job", "stages", "to run", "training to run"], disable_numparse=True)
    return f"{table}\n\n{len(sweep_jobs)} jobs, {len(rows)} valid. Nothing was run."


def _run_jobs(
    sweep_jobs: list[SweepJob],
    tracker: "Tracker",
    parent_id: str,
    directory: Path,
    launcher: JobLauncher,
) -> list[str]:
    """Return the names of the jobs that did not finish."""
    launches, failures = [], []
    jobs_per_training_key: Counter[str] = Counter()
    queue_positions = {}
    for index, sweep_job in enumerate(sweep_jobs):
        name, job = sweep_job.name, sweep_job.job
        launch = JobLaunch(index, name, sweep_job.overrides, directory / str(index), parent_id)
        if job is None:
            failures.append((name, "FAILED", sweep_job.error))
        # A cluster's nodes may resolve dtype=auto, and so the keys, differently from this one.
        elif launcher.is_local and job.is_stored():
            job.log_stored_run(launch.output_directory, name, parent_id)
            logger.info("Job %s: every stage reused", name)
        else:
            training_key = next((task.key for task in job.tasks if task.stage.distributed), name)
            jobs_per_training_key[training_key] += 1
            queue_positions[name] = jobs_per_training_key[training_key]
            launches.append(launch)
    # A job that would wait for another job's first training stage starts after those that do not.
    launches.sort(key=lambda launch: queue_positions[launch.name])
    for launch, exit_code in launcher.run_jobs(launches):
        if exit_code == 0:
            logger.info("Job %s: finished", launch.name)
        else:
            failures.append((launch.name, *_describe_failure(launch, exit_code)))
            logger.error("Job %s: %s. %s", *failures[-1])
    # Only now, so that an MLflow outage cannot interrupt the jobs that are still running.
    for name, status, error in failures:
        tracker.end_child(parent_id, name, status, error)
    return [name for name, _, _ in failures]


def _describe_failure(launch: JobLaunch, exit_code: int) -> tuple[str, str]:
    """Return the MLflow status and the error message of a job that ended with `exit_code`."""
    error_path = launch.output_directory / ERROR_FILE
    if error_path.exists():
        return "FAILED", error_path.read_text(encoding="utf-8")
    if exit_code < 0 or exit_code > 128:
        return "KILLED", f"It was stopped by signal {abs(exit_code) % 128}."
    return "FAILED", f"It exited with code {exit_code}; see {launch.output_directory}."
