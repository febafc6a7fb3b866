"""Runs the command line in a forked process, which saves importing torch and MLflow each time."""

import importlib
import itertools
import multiprocessing
import os
import signal
import sys
from functools import reduce

CONTEXT = multiprocessing.get_context("forkserver")
CONTEXT.set_forkserver_preload(
    [
        "components.training.loop",
        "components.training.trl_private",
        "mlflow.store.tracking.sqlalchemy_store",
        "runner.cli",
        "runner.tracking",
        "scipy.special",
    ]
)


def run_forked(arguments, directory, console_path, environment=None, kill_at=None):
    """Return the exit code of `python -m runner` with `arguments`, run in `directory`.

    With `kill_at` = (module, dotted name, n), it gets SIGKILL at the nth call of that function.
    """
    environment = dict(os.environ) | (environment or {})
    process = CONTEXT.Process(
        target=_run_cli, args=(arguments, directory, console_path, environment, kill_at)
    )
    process.start()
    process.join()
    return process.exitcode


def _run_cli(arguments, directory, console_path, environment, kill_at):
    os.chdir(directory)
    os.environ.clear()
    os.environ.update(environment)
    if console_path:
        console = os.open(console_path, os.O_WRONLY | os.O_CREAT | os.O_APPEND)
        os.dup2(console, 1)
        os.dup2(console, 2)
    if kill_at:
        _kill_at_call(*kill_at)
    sys.argv = ["runner", *arguments]
    sys.path.insert(0, os.getcwd())  # as `python -m` does
    importlib.import_module("runner.__main__").main()


def _kill_at_call(module, dotted_name, call_number):
    *owner_names, name = dotted_name.split(".")
    owner = reduce(getattr, owner_names, importlib.import_module(module))
    original, call_numbers = getattr(owner, name), itertools.count(1)

    def call_or_kill(*args, **kwargs):
        if next(call_numbers) == call_number:
            os.kill(os.getpid(), signal.SIGKILL)
        return original(*args, **kwargs)

    setattr(owner, name, call_or_kill)
