"""The layout of a training stage's output directory."""

import json
from pathlib import Path

ADAPTERS_DIRECTORY = "adapters"
WEIGHTS_DIRECTORY = "weights"


def has_trained_weights(directory: Path) -> bool:
    return any((directory / name).is_dir() for name in (ADAPTERS_DIRECTORY, WEIGHTS_DIRECTORY))


def list_adapter_directories(trained: Path | None) -> list[Path]:
    """Return the adapters in `trained`, such as 1-sft and 2-grpo, in training order."""
    if trained is None:
        return []
    directories = filter(Path.is_dir, trained.glob(f"{ADAPTERS_DIRECTORY}/*"))
    return sorted(directories, key=lambda path: (path.name.find("-"), path.name))  # 9- before 10-


def find_weights_directory(trained: Path | None) -> Path | None:
    if trained and (trained / WEIGHTS_DIRECTORY).is_dir():
        return trained / WEIGHTS_DIRECTORY
    return None


def find_missing_weights(trained: Path, is_grpo: bool = False) -> str | None:
    """Return a path under `trained` that its layout requires and that is absent.

    This serves weights without recorded digests. With `is_grpo`, the last adapter must be GRPO's.
    """
    adapters, weights = list_adapter_directories(trained), find_weights_directory(trained)
    if not adapters and (weights is None or (trained / ADAPTERS_DIRECTORY).is_dir()):
        return f"{ADAPTERS_DIRECTORY}/1-*"
    patterns = []
    for number, adapter in enumerate(adapters, 1):
        prefix = adapter.name.partition("-")[0]
        if prefix.isdecimal() and int(prefix) > number:
            return f"{ADAPTERS_DIRECTORY}/{number}-*"
        patterns += [(adapter, "adapter_config.json"), (adapter, "adapter_model.safetensors")]
    if is_grpo and adapters and not adapters[-1].name.endswith("grpo"):
        return f"{ADAPTERS_DIRECTORY}/{len(adapters) + 1}-grpo"
    if weights:
        index = weights / "model.safetensors.index.json"
        shards = json.loads(index.read_bytes())["weight_map"].values() if index.is_file() else []
        patterns += [
            (weights, name) for name in ("config.json", "*.safetensors", *sorted(set(shards)))
        ]
    missing = (directory / name for directory, name in patterns if not any(directory.glob(name)))
    return next((path.relative_to(trained).as_posix() for path in missing), None)
