"""Fetches tracked runs for the comparison: `+exp=compare`, and the end of each sweep."""

import tempfile
from pathlib import Path

from mlflow.entities import Run
from mlflow.exceptions import MlflowException

from components.contract import RunInfo, UserError
from components.utils.spelling import suggest_name
from runner.checked_config import CheckedConfig
from runner.tracked_run import ERROR_TAG, TrackedRun
from runner.tracking import (
    DESCRIPTION_TAG,
    JOBS_TAG,
    KEY_TAG,
    KIND_TAG,
    SEED_GROUP_TAG,
    SWEEP_TAG,
    Tracker,
)


def compare_tracked_runs(config: CheckedConfig, output_directory: Path) -> None:
    tracker = Tracker(config.get_instance("mlflow"), may_create=False)
    selection = config.get_instance("runs")
    if selection.sweep:
        runs = _find_sweep_runs(tracker, selection.sweep)
    else:
        # Of several runs with the same key, only the newest is compared.
        oldest_first = reversed(tracker.search_runs(f"tags.`{KIND_TAG}` = 'job'"))
        runs = list({r.data.tags.get(KEY_TAG, r.info.run_id): r for r in oldest_first}.values())
    if selection.filter:
        try:
            matching_ids = {run.info.run_id for run in tracker.search_runs(selection.filter)}
        except MlflowException as error:
            raise UserError(f"runs.filter is not a valid MLflow search: {error.message}") from None
        runs = [run for run in runs if run.info.run_id in matching_ids]
    if not runs:
        raise UserError("There is no run to compare. Check runs.filter and mlflow.tracking_uri.")
    print(_write_comparison(config, tracker, runs, output_directory))


def _find_sweep_runs(tracker: Tracker, name_or_id: str) -> list[Run]:
    """Return the child runs of the newest matching sweep, in grid order."""
    sweeps = tracker.search_runs(f"tags.`{KIND_TAG}` = 'sweep'")
    for sweep in sweeps:
        if name_or_id in (sweep.info.run_id, sweep.data.tags.get(SWEEP_TAG)):
            names = sweep.data.tags.get(JOBS_TAG, "").splitlines()
            children = tracker.find_children(sweep.info.run_id)
            return [children.pop(name) for name in names if name in children] + [*children.values()]
    sweep_names = dict.fromkeys(sweep.data.tags.get(SWEEP_TAG) for sweep in sweeps)
    raise UserError(f"No sweep is named '{name_or_id}'. {suggest_name(name_or_id, sweep_names)}")


def attach_comparison(
    config: CheckedConfig, tracker: Tracker, runs: list[Run], parent: TrackedRun, directory: Path
) -> str:
    """Write the comparison of `runs` to `directory`, log it to `parent`, and return its text."""
    text = _write_comparison(config, tracker, runs, directory)
    parent.log_artifacts(directory.iterdir())
    parent.set_tags({DESCRIPTION_TAG: (directory / "overview.md").read_text(encoding="utf-8")})
    return text


def _write_comparison(
    config: CheckedConfig, tracker: Tracker, runs: list[Run], directory: Path
) -> str:
    compare = config.get_instance("compare")
    directory.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as downloads:
        run_infos = [_fetch_run(tracker, run, Path(downloads), compare.curve) for run in runs]
        return (
            f"\n{compare.write_comparison(run_infos, directory)}\n\nTables and plots: {directory}"
        )


def _fetch_run(tracker: Tracker, run: Run, downloads: Path, curve_name: str) -> RunInfo:
    run_id, tags, params = run.info.run_id, run.data.tags, run.data.params
    directory = None
    if run.info.status == "FINISHED":
        (downloads / run_id).mkdir()
        directory = Path(tracker.client.download_artifacts(run_id, "", str(downloads / run_id)))
    parameters = params.get("model.parameters", "None")
    history = tracker.client.get_metric_history(run_id, curve_name)
    return RunInfo(
        name=run.info.run_name,
        status=run.info.status,
        error=tags.get(ERROR_TAG, ""),
        output_directory=directory,
        model=params.get("model.name", ""),
        parameters=None if parameters == "None" else float(parameters),
        seed_group=tags.get(SEED_GROUP_TAG, run_id),
        curve={point.step: point.value for point in history},
    )
