"""Builds a component's cache identity: the settings and code that determine its result."""

import ast
import importlib.util
import inspect
import site
import sys
import sysconfig
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

import components
from components.contract import UserError
from components.utils.hashing import compute_file_digest, compute_files_digest, list_files
from runner.spec import Spec

COMPONENTS_DIRECTORY = Path(components.__file__).parent
LIBRARY_DIRECTORIES = [Path(p) for p in (sysconfig.get_path("stdlib"), *site.getsitepackages())]


def build_cache_identity(spec: Spec, keyed_specs: list[Spec]) -> dict[str, Any]:
    """Return the identity of `spec`, and append it and its keyed descendants to `keyed_specs`."""
    keyed_specs.append(spec)
    specs_by_instance_id = {id(child.instance): child for child in spec.iterate_specs()}

    def describe_value(value: Any, key: str) -> Any:
        if isinstance(value, dict):
            return {
                str(name): describe_value(item, f"{key}.{name}") for name, item in value.items()
            }
        if isinstance(value, list | tuple):
            return [describe_value(item, key) for item in value]
        if isinstance(value, Path):
            if not value.exists():
                raise UserError(
                    f"{value}: no such file or directory (set as '{key}'). Check the path."
                )
            return compute_files_digest(list_files(value))
        if child := value if isinstance(value, Spec) else specs_by_instance_id.get(id(value)):
            return build_cache_identity(child, keyed_specs)
        return value if isinstance(value, str | int | float | None) else repr(value)

    settings = {name: v for name, v in spec.arguments.items() if name not in spec.unkeyed}
    settings |= getattr(spec.instance, "fingerprint", dict)()
    return {"code": _identify_code(spec.target), "settings": describe_value(settings, spec.path)}


def _identify_code(target: Any) -> list[object]:
    """Identify a Footnote component by its `version`, and any other by its source files."""
    files: set[Path] = set()
    for definition in target.__mro__ if isinstance(target, type) else [inspect.unwrap(target)]:
        file = getattr(sys.modules.get(definition.__module__), "__file__", None)
        if file is None:
            continue
        is_versioned = Path(file).is_relative_to(COMPONENTS_DIRECTORY) and "version" in vars(target)
        if (definition is target and not is_versioned) or _is_user_file(Path(file)):
            _add_with_imports(Path(file), files)
    sources = sorted(map(compute_file_digest, files))
    # `key_name` lets a class be renamed without changing its key. It is not inherited.
    name = getattr(target, "__dict__", {}).get("key_name", target.__qualname__)
    return [name, getattr(target, "version", None), sources]


def _is_user_file(file: Path) -> bool:
    return not any(
        file.is_relative_to(directory) for directory in (COMPONENTS_DIRECTORY, *LIBRARY_DIRECTORIES)
    )


def _add_with_imports(file: Path, files: set[Path]) -> None:
    if file not in files:
        files.add(file)
        for imported in _find_imported_files(file) if file.suffix == ".py" else ():
            if _is_user_file(imported):
                _add_with_imports(imported, files)


def _find_imported_files(file: Path) -> Iterator[Path]:
    """Parse `file`, so that imports inside functions count and no module is executed."""
    for node in ast.walk(ast.parse(file.read_bytes())):
        if isinstance(node, ast.Import):
            for alias in node.names:
                yield from _find_module_files(alias.name.split("."))
        elif isinstance(node, ast.ImportFrom):
            module = node.module.split(".") if node.module else []
            for alias in node.names:
                if node.level:
                    yield from _find_package_files(
                        file.parents[node.level - 1], [*module, alias.name]
                    )
                else:
                    yield from _find_module_files([*module, alias.name])


def _find_module_files(module_path: list[str]) -> Iterator[Path]:
    for directory in _find_import_roots(module_path[0]):
        yield from _find_package_files(directory, module_path)


@cache
def _find_import_roots(name: str) -> list[Path]:
    module_spec = None if name == "__main__" else importlib.util.find_spec(name)
    if module_spec is None:
        return []
    if module_spec.submodule_search_locations:
        return [Path(location).parent for location in module_spec.submodule_search_locations]
    return [Path(str(module_spec.origin)).parent] if module_spec.has_location else []


def _find_package_files(directory: Path, module_path: list[str]) -> Iterator[Path]:
    for name in module_path:
        directory = directory / name
        yield from (
            p for p in (directory.with_suffix(".py"), directory / "__init__.py") if p.is_file()
        )
