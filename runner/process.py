"""Runs a sweep's job in a child process that never outlives its parent."""

import os
import signal
import subprocess
import sys
import threading
from contextlib import nullcontext, suppress
from pathlib import Path

PARENT_PIPE_VARIABLE = "FOOTNOTE_PARENT_PIPE"  # set if stdin is a pipe that the parent holds open
TERMINATION_TIMEOUT_SECONDS = 30


def run_process(
    arguments: list[str],
    process_count: int,
    working_directory: str,
    console_path: Path | None,
    environment: dict[str, str],
) -> int:
    """Run `python -m runner` with `arguments` on `process_count` ranks. Return its exit code."""
    launcher = []
    if process_count > 1:  # --standalone picks a free port, so jobs on one machine do not collide
        launcher = ["-m", "torch.distributed.run", "--standalone", "--local-addr=127.0.0.1"]
        launcher.append(f"--nproc-per-node={process_count}")
    with (
        console_path.open("a") if console_path else nullcontext() as console,
        subprocess.Popen(
            [sys.executable, *launcher, "-m", "runner", *arguments],
            stdin=subprocess.PIPE,
            stdout=console,
            stderr=console,
            cwd=working_directory,
            env=os.environ | environment | {PARENT_PIPE_VARIABLE: "1"},
        ) as process,
    ):
        try:
            return process.wait()
        finally:  # submitit raises an exception here when the job's time limit is near
            process.terminate()
            with suppress(subprocess.TimeoutExpired):
                process.wait(TERMINATION_TIMEOUT_SECONDS)
            process.kill()


def exit_with_parent() -> None:
    """In a child of `run_process`, send SIGTERM to this process when the parent dies.

    The operating system closes the parent's end of the pipe even after SIGKILL.
    """

    def wait_for_end_of_file() -> None:
        os.read(0, 1)
        os.kill(os.getpid(), signal.SIGTERM)

    if os.environ.pop(PARENT_PIPE_VARIABLE, None):
        threading.Thread(target=wait_for_end_of_file, daemon=True).start()
