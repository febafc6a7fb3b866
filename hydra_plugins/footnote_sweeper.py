"""Hydra finds sweepers only in this namespace. `runner.sweep` has the implementation."""

from typing import Any

from hydra.plugins.sweeper import Sweeper


class FootnoteSweeper(Sweeper):
    def __init__(self, **options: Any) -> None:
        self.options = options

    def setup(self, *, hydra_context: Any, task_function: Any, config: Any) -> None:
        self.hydra_context = hydra_context
        self.config = config

    def sweep(self, arguments: list[str]) -> None:
        # Every Hydra program imports this module, so Footnote's modules are imported lazily.
        from runner.sweep import run_sweep

        run_sweep(self.hydra_context, self.config, arguments, self.options)
