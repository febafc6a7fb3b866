"""The types of the config keys that the runner itself reads."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, Literal

from annotated_types import Interval

from components.contract import Stage


@dataclass
class Paths:
    data: Path | None
    store: Path
    cache: Path


@dataclass
class Tracking:
    tracking_uri: str
    experiment: str
    run_name: str | None
    parent_run: str | None


@dataclass
class RunSelection:
    """Selects the tracked runs for `+exp=compare`."""

    sweep: str | None
    filter: str | None


@dataclass
class Node:
    """A stage in a pipeline. Each input names the node, or nodes, whose directory it receives."""

    stage: Stage
    inputs: dict[str, str | list[str] | None] = field(default_factory=dict)


# Any other top-level key must be a component, or a value that an interpolation refers to.
TOP_LEVEL_TYPES: dict[str, Any] = {
    "seed": Annotated[int, Interval(ge=0, lt=2**32)],
    "dry_run": bool,
    "command": Literal["pipeline", "compare", "store", "ask", "export"],
    "paths": Paths,
    "mlflow": Tracking,
    "runs": RunSelection,
    "pipeline": dict[str, Node],
}
