"""Validates a component's config against its target's signature, and instantiates it lazily."""

import dataclasses
import functools
import inspect
import json
import types
import typing
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any

from hydra.utils import get_object
from pydantic import ConfigDict, TypeAdapter, ValidationError

from components.contract import UNKEYED, UserError
from components.utils.spelling import suggest_name

TARGET = "_target_"
PARTIAL = "_partial_"


@dataclasses.dataclass(eq=False)
class Spec:
    """A validated component config. `arguments` may contain nested specs."""

    path: str
    target: Callable[..., Any]
    arguments: dict[str, Any]
    unkeyed: set[str]
    is_partial: bool

    @functools.cached_property
    def instance(self) -> Any:
        arguments = map_specs(self.arguments, lambda spec: spec.instance)
        if self.is_partial:
            return functools.partial(self.target, **arguments)
        try:
            return self.target(**arguments)
        except UserError as error:
            raise UserError(f"{self.path}: {error}") from None

    def iterate_specs(self) -> Iterator["Spec"]:
        """Yield this spec and all nested specs."""
        children: list[Spec] = []
        map_specs(self.arguments, children.append)
        yield self
        for spec in children:
            yield from spec.iterate_specs()


def map_specs(value: Any, function: Callable[[Spec], Any]) -> Any:
    if isinstance(value, dict):
        return {name: map_specs(item, function) for name, item in value.items()}
    if isinstance(value, list):
        return [map_specs(item, function) for item in value]
    return function(value) if isinstance(value, Spec) else value


def is_component(value: object) -> bool:
    return isinstance(value, dict) and TARGET in value


class ConfigValidator:
    """Equal configs share one spec, so `${model}` in five stages is one instance."""

    def __init__(self, config: Mapping[str, Any]) -> None:
        self._specs: dict[str, Spec] = {}
        # An error in a shared component is reported under its top-level key.
        self._top_level_keys = {
            _serialize_value(v): name
            for name, v in reversed(list(config.items()))
            if is_component(v)
        }

    def validate_value(self, value: Any, path: str, expected: Any = Any) -> Any:
        """Return `value` converted to the type `expected`, with a Spec for each component."""
        allowed_types = _list_allowed_types(expected)
        if is_component(value):
            spec = self._get_component_spec(value, path)
            _require_subclass(spec, allowed_types, path)
            return spec
        dataclass_type = next(
            (type_ for type_ in allowed_types if dataclasses.is_dataclass(type_)), None
        )
        if dataclass_type and isinstance(value, dict):
            return self._build_spec(typing.cast(type, dataclass_type), value, path)
        if isinstance(value, dict | list) and TARGET in _serialize_value(value):
            item_type = (typing.get_args(allowed_types[0]) or [Any])[-1]
            if isinstance(value, list):
                return [
                    self.validate_value(item, f"{path}.{i}", item_type)
                    for i, item in enumerate(value)
                ]
            return {
                name: self.validate_value(item, f"{path}.{name}", item_type)
                for name, item in value.items()
            }
        return _validate_value(value, expected, path)

    def _get_component_spec(self, node: dict[str, Any], path: str) -> Spec:
        text = _serialize_value(node)
        if text not in self._specs:
            path = self._top_level_keys.get(text, path)
            self._specs[text] = self._build_spec(
                _import_target(str(node[TARGET]), path), node, path
            )
        return self._specs[text]

    def _build_spec(self, target: Callable[..., Any], node: dict[str, Any], path: str) -> Spec:
        parameters = inspect.signature(target, eval_str=True).parameters.values()
        declared = {
            p.name: p for p in parameters if p.kind not in (p.VAR_KEYWORD, p.VAR_POSITIONAL)
        }
        accepts_kwargs = any(p.kind is p.VAR_KEYWORD for p in parameters)
        is_partial = bool(node.get(PARTIAL))
        arguments = {}
        for name, value in node.items():
            if name in (TARGET, PARTIAL):
                continue
            key = f"{path}.{name}".lstrip(".")
            if name not in declared and not accepts_kwargs:
                raise UserError(f"'{key}' is not a setting. {suggest_name(name, declared)}")
            annotation = declared[name].annotation if name in declared else Any
            expected = Any if annotation is inspect.Parameter.empty else annotation
            arguments[name] = self.validate_value(value, key, expected)
        for name, parameter in declared.items():
            if name not in arguments and parameter.default is parameter.empty and not is_partial:
                message = f"'{path}.{name}' is required. Set it."
                if inspect.isfunction(target):
                    message += f" If {target.__name__} is itself the scorer, add {PARTIAL}: true."
                raise UserError(message)
            if isinstance(parameter.default, str | int | float | None):
                # Setting a parameter to its default must not change the key.
                arguments.setdefault(name, parameter.default)
        metadata = {name: getattr(p.annotation, "__metadata__", ()) for name, p in declared.items()}
        unkeyed = {name for name in declared if UNKEYED in metadata[name]}
        return Spec(path, target, arguments, unkeyed, is_partial)


def _serialize_value(value: object) -> str:
    return json.dumps(value, default=str)


def _import_target(name: str, path: str) -> Callable[..., Any]:
    try:
        target = get_object(name)
    except (ImportError, ValueError) as error:
        raise UserError(
            f"{path}.{TARGET}: could not import '{name}' ({error.__cause__ or error}). Put its "
            "module in the working directory or on PYTHONPATH, under a name other than components."
        ) from None
    if not callable(target):
        raise UserError(f"{path}.{TARGET}: '{name}' is not a class or a function.")
    return target


def _list_allowed_types(annotation: Any) -> list[Any]:
    """Return the members of a union `annotation`, without their `Annotated` metadata."""
    origin = typing.get_origin(annotation)
    if origin is Annotated:
        return _list_allowed_types(annotation.__origin__)
    if origin in (typing.Union, types.UnionType):
        return [
            type_ for option in typing.get_args(annotation) for type_ in _list_allowed_types(option)
        ]
    return [annotation]


def _require_subclass(spec: Spec, allowed_types: list[Any], path: str) -> None:
    classes = tuple(
        type_ for type_ in allowed_types if isinstance(type_, type) and type_ is not Any
    )
    if len(classes) < len(allowed_types) or spec.is_partial or not isinstance(spec.target, type):
        return
    if not issubclass(spec.target, classes):
        raise UserError(
            f"'{path}' must be a {classes[0].__name__}, and '{spec.path}' is a "
            f"{spec.target.__name__}. Choose another."
        )


@functools.cache
def _get_type_adapter(annotation: Any) -> TypeAdapter[Any]:
    config = ConfigDict(
        arbitrary_types_allowed=True, coerce_numbers_to_str=True, allow_inf_nan=False
    )
    return TypeAdapter(list[annotation], config=config)  # a bare dataclass rejects `config`


def _validate_value(value: Any, expected: Any, path: str) -> Any:
    try:
        (value,) = _get_type_adapter(expected).validate_python([value])
    except ValidationError as error:
        problem = error.errors()[0]
        subkeys = [str(key) for key in problem["loc"][1:]] if isinstance(value, dict) else []
        requirement = problem["msg"].removeprefix("Input ")
        raise UserError(
            f"'{'.'.join([path, *subkeys])}' is {problem['input']!r}, and {requirement}."
        ) from None
    return value.expanduser() if isinstance(value, Path) else value
