"""Orders a pipeline's stages, and computes the key under which each result is stored."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from components.contract import Stage, UserError
from components.utils.hashing import compute_digest
from components.utils.spelling import suggest_name
from runner.keys import build_cache_identity
from runner.spec import Spec

FINAL_NODE = "report"  # a pipeline runs this node and its dependencies


@dataclass
class Task:
    name: str
    spec: Spec
    inputs: dict[str, "Task | list[Task]"]
    key: str = ""
    identity: dict[str, Any] = field(default_factory=dict)
    keyed_specs: list[Spec] = field(default_factory=list)  # the components in its key

    @property
    def stage(self) -> Stage:
        return self.spec.instance

    def list_dependencies(self) -> set[str]:
        """Return the names of the tasks that this one depends on, directly or transitively."""
        names: set[str] = set()
        self.map_inputs(lambda task: names.update({task.name}, task.list_dependencies()))
        return names

    def map_inputs(self, function: Callable[["Task"], Any]) -> dict[str, Any]:
        """Apply `function` to each input. A list of inputs becomes a dict by task name."""
        return {
            role: {task.name: function(task) for task in value}
            if isinstance(value, list)
            else function(value)
            for role, value in self.inputs.items()
        }


def order_tasks(nodes: Mapping[str, Spec]) -> list[Task]:
    tasks: dict[str, Task] = {}

    def visit_node(name: str, dependents: tuple[str, ...]) -> Task:
        _require_valid_node(nodes, name, dependents)
        if name not in tasks:
            path = (*dependents, name)
            inputs = {
                role: [visit_node(item, path) for item in value]
                if isinstance(value, list)
                else visit_node(value, path)
                for role, value in nodes[name].arguments.get("inputs", {}).items()
                if value is not None
            }
            tasks[name] = Task(name, nodes[name].arguments["stage"], inputs)
            _require_valid_inputs(tasks[name])
        return tasks[name]

    final_task = visit_node(FINAL_NODE, ())
    first_training = next((task for task in tasks.values() if task.stage.distributed), final_task)
    preparation = first_training.list_dependencies()
    # Data is loaded and prepared first, so that its errors appear before any model runs.
    return sorted(
        tasks.values(), key=lambda task: (bool(task.inputs), task.name not in preparation)
    )


def _require_valid_node(nodes: Mapping[str, Spec], name: str, dependents: tuple[str, ...]) -> None:
    if name in dependents:
        cycle = " -> ".join([*dependents[dependents.index(name) :], name])
        raise UserError(
            f"pipeline.{name} has a dependency cycle: {cycle}. Remove one of these inputs."
        )
    if name in nodes:
        return
    if not dependents:
        raise UserError(f"The pipeline has no '{name}' node, which must be its last. Add one.")
    methods = [
        other
        for other, node in nodes.items()
        if getattr(node.arguments["stage"].target, "is_method", False)
    ]
    candidates = methods if methods and dependents == (FINAL_NODE,) else list(nodes)
    raise UserError(
        f"pipeline.{dependents[-1]} has the input '{name}', which is not a node of the pipeline. "
        f"{suggest_name(name, candidates)}"
    )


def _require_valid_inputs(task: Task) -> None:
    try:
        if [] in task.inputs.values():
            raise TypeError("a list of inputs, such as `methods`, is empty")
        inspect.signature(task.stage.run).bind("workspace", **task.inputs)
    except TypeError as error:
        raise UserError(f"pipeline.{task.name}.inputs does not fit its stage: {error}.") from None


def assign_keys(tasks: list[Task]) -> None:
    for task in tasks:
        task.keyed_specs = []
        task.identity = build_cache_identity(task.spec, task.keyed_specs)
        input_keys = task.map_inputs(lambda dependency: dependency.key)
        # As strings, because compute_digest sorts dicts, and the order of a list of inputs matters.
        task.key = compute_digest([task.identity, {r: str(key) for r, key in input_keys.items()}])


def compute_seed_group_key(tasks: list[Task]) -> str:
    """Return a key that is equal for pipelines that differ only in their seeds."""

    def remove_seeds(value: Any) -> Any:
        if isinstance(value, dict):
            return {name: remove_seeds(item) for name, item in value.items() if name != "seed"}
        return value

    return compute_digest([remove_seeds(task.identity) for task in tasks])


def call_hook(tasks: list[Task], name: str) -> list[Any]:
    """Call the optional method `name` once on each component of `tasks`. Return the results."""
    specs = dict.fromkeys(spec for task in tasks for spec in task.keyed_specs)
    return [hook() for spec in specs if (hook := getattr(spec.instance, name, None))]
