"""Starts each job of a sweep in its own process: on local GPUs, or through a Hydra launcher."""

import logging
import os
import subprocess
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from queue import SimpleQueue
from typing import Annotated, Any

import psutil
from annotated_types import Ge
from hydra.core.plugins import Plugins

from components.contract import PositiveInt, UserError
from runner.overrides import quote_text
from runner.process import run_process

logger = logging.getLogger(__name__)

LOCAL_LAUNCHER = "hydra._internal.core_plugins.basic_launcher.BasicLauncher"
LOST_JOB_EXIT_CODE = 137  # as after SIGKILL

GpuSlot = list[str] | None  # the device ids of one running job, or None without GPUs


@dataclass
class SweepOptions:
    """`hydra.sweeper`."""

    gpus_per_job: PositiveInt = 1
    parallel: PositiveInt | None = None  # the number of concurrent jobs
    max_requeues: Annotated[int, Ge(0)] = 20


@dataclass
class JobLaunch:
    index: int
    name: str
    overrides: list[str]
    output_directory: Path
    parent_run: str

    def build_arguments(self, config_directories: list[str]) -> list[str]:
        return [
            *(f"--config-dir={directory}" for directory in config_directories),
            *self.overrides,
            "hydra.mode=RUN",
            f"hydra.run.dir={quote_text(str(self.output_directory))}",
            f"mlflow.parent_run={quote_text(self.parent_run)}",
            f"mlflow.run_name={quote_text(self.name)}",
        ]


def assign_gpu_slots(options: SweepOptions, gpus: list[str]) -> list[GpuSlot]:
    """Return one slot per concurrent job. If `parallel` needs more GPUs than exist, slots share."""
    size = options.gpus_per_job
    if 0 < len(gpus) < size:
        raise UserError(
            f"hydra.sweeper.gpus_per_job is {size}, but {len(gpus)} GPUs are visible. Lower it."
        )
    groups = [gpus[start : start + size] for start in range(0, len(gpus) - size + 1, size)]
    slot_count = options.parallel or len(groups) or 1
    return [groups[index % len(groups)] if groups else None for index in range(slot_count)]


def _list_visible_gpus() -> list[str]:
    visible_devices = os.environ.get("CUDA_VISIBLE_DEVICES")
    if visible_devices == "":
        return []
    # In a child process, so that the sweep itself holds no GPU memory.
    command = [sys.executable, "-c", "import torch; print(torch.cuda.device_count())"]
    gpu_count = int(subprocess.run(command, capture_output=True, check=True).stdout)
    if visible_devices:
        return visible_devices.split(",")[:gpu_count]
    return [str(index) for index in range(gpu_count)]


@dataclass
class JobLauncher:
    hydra_context: Any
    config: Any
    options: SweepOptions

    def __post_init__(self) -> None:
        if self.config.hydra.launcher.get("max_num_timeout") == 0:  # submitit_slurm's default
            self.config.hydra.launcher.max_num_timeout = self.options.max_requeues

    @property
    def is_local(self) -> bool:
        return self.config.hydra.launcher._target_ == LOCAL_LAUNCHER

    def run_jobs(self, launches: list[JobLaunch]) -> Iterator[tuple[JobLaunch, int]]:
        """Yield each launch with its exit code as it ends."""
        if not launches:
            return
        slots: list[GpuSlot] = [None] * (self.options.parallel or len(launches))
        if self.is_local:
            slots = assign_gpu_slots(self.options, _list_visible_gpus())
        free_slots: SimpleQueue[GpuSlot] = SimpleQueue()
        for slot in slots:
            free_slots.put(slot)

        def run_in_slot(run_job: Callable[[GpuSlot], int]) -> int:
            slot = free_slots.get()
            try:
                return run_job(slot)
            finally:
                free_slots.put(slot)

        pool = ThreadPoolExecutor(len(slots))
        try:
            futures = {
                pool.submit(run_in_slot, self._prepare_job(launch, len(slots))): launch
                for launch in launches
            }
            for future in as_completed(futures):
                yield futures[future], future.result()
        except BaseException:
            pool.shutdown(wait=False, cancel_futures=True)
            for child in psutil.Process().children() if self.is_local else ():
                child.terminate()
            raise
        pool.shutdown()

    def _prepare_job(self, launch: JobLaunch, slot_count: int) -> Callable[[GpuSlot], int]:
        """Return the function that runs `launch`. Hydra's plugins need the main thread to load."""
        runtime = self.config.hydra.runtime
        directories = [s.path for s in runtime.config_sources if s.provider == "command-line"]
        launch.output_directory.mkdir(parents=True, exist_ok=True)
        uses_terminal = self.is_local and slot_count == 1
        console_path = None if uses_terminal else launch.output_directory / "console.log"
        run = partial(
            run_process,
            launch.build_arguments(directories),
            self.options.gpus_per_job,
            runtime.cwd,
            console_path,
        )
        plugin = None
        if not self.is_local:
            plugin = Plugins.instance().instantiate_launcher(
                hydra_context=self.hydra_context,
                task_function=lambda _: run({}),
                config=self.config,
            )

        def run_job(slot: GpuSlot) -> int:
            suffix = f", output in {console_path}" if console_path else ""
            logger.info("\nJob %s: started%s", launch.name, suffix)
            if plugin:
                return _submit_job(plugin, launch)
            return run(_build_environment(slot, slot_count))

        return run_job


def _build_environment(slot: GpuSlot, slot_count: int) -> dict[str, str]:
    if slot:
        return {"CUDA_VISIBLE_DEVICES": ",".join(slot)}
    if slot_count == 1 or "OMP_NUM_THREADS" in os.environ:
        return {}
    return {"OMP_NUM_THREADS": str(max(1, (psutil.cpu_count(logical=False) or 1) // slot_count))}


def _submit_job(plugin: Any, launch: JobLaunch) -> int:
    """Submit one job at a time: a launcher stops waiting for a batch when one job is lost."""
    try:
        (result,) = plugin.launch([launch.overrides], initial_job_idx=launch.index)
        return result.return_value
    except Exception as error:
        logger.error("The launcher lost job %s: %s", launch.name, error)
        return LOST_JOB_EXIT_CODE
