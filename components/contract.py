"""The interface between components and the runner. docs/extending.md lists the optional hooks."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, ClassVar, TypeVar

from annotated_types import Ge, Gt, Interval

T = TypeVar("T")

UNKEYED = "unkeyed"
# Excludes a setting from the stage key, so that changing it recomputes nothing.
Unkeyed = Annotated[T, UNKEYED]

PositiveInt = Annotated[int, Gt(0)]
PositiveFloat = Annotated[float, Gt(0)]
NonNegativeFloat = Annotated[float, Ge(0)]
UnitInterval = Annotated[float, Interval(ge=0, le=1)]

Metrics = dict[str, float]

# The last stage of a pipeline writes the text that the terminal shows to this file.
SUMMARY_FILE = "summary.txt"
# If the last stage also writes this file, the runner adds every stage's record to it.
METRICS_FILE = "metrics.json"


class UserError(Exception):
    """An error that the user can fix. The message names the cause and the fix; no traceback."""


@dataclass
class Workspace:
    """The directories and callbacks of one stage execution."""

    output_directory: Path  # becomes the store entry
    checkpoint_directory: Path  # survives a crash, so that the stage can resume
    log: Callable[[Mapping[str, float], int], None] = lambda metrics, step: None
    metadata: dict[str, str] = field(default_factory=dict)
    is_final: bool = True  # False if the result is incomplete and a later run must recompute it


class Stage:
    """Subclasses define `run(workspace, **inputs) -> Metrics`; an input is a stage's directory."""

    distributed: ClassVar[bool] = False  # whether every rank executes `run`
    is_method: ClassVar[bool] = False  # whether to suggest this stage for a typo in `methods`
    run: Callable[..., Metrics]

    def check_processes(self, process_count: int) -> None:
        """Raise UserError if the work cannot be divided among `process_count` ranks."""


@dataclass
class RunInfo:
    """A tracked run, as the runner passes it to the `compare` component."""

    name: str
    status: str
    error: str = ""
    output_directory: Path | None = None  # None unless the run finished
    model: str = ""
    parameters: float | None = None  # in billions
    seed_group: str = ""  # equal for runs that differ only in their seed
    curve: dict[int, float] = field(default_factory=dict)  # metric value by training step
