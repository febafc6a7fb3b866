"""A resolved and validated config, with no component instantiated yet."""

import json
from collections.abc import Iterator
from typing import Any

from omegaconf import DictConfig, OmegaConf

from components.contract import UserError
from components.utils.credentials import redact_secrets, register_secrets
from components.utils.spelling import suggest_name
from runner.settings import TOP_LEVEL_TYPES
from runner.spec import TARGET, ConfigValidator, is_component

UNLOGGED_PREFIXES = ("pipeline.", "mlflow.", "compare.")


class CheckedConfig:
    def __init__(self, config: DictConfig) -> None:
        config = OmegaConf.masked_copy(config, [str(name) for name in config if name != "hydra"])
        unresolved: Any = OmegaConf.to_container(config)
        leaves = _iterate_leaves(unresolved, unresolved)
        self.missing_keys = [key for key, value in leaves if value == "???"]
        for key in self.missing_keys:  # a placeholder, so that the other keys can be validated
            OmegaConf.update(config, key, "missing")
        resolved: Any = OmegaConf.to_container(config, resolve=True)
        register_secrets(resolved)
        unresolved_text = json.dumps(unresolved, default=str)
        validator = ConfigValidator(resolved)
        self.values: dict[str, Any] = {}
        for name, value in resolved.items():
            is_referenced = any(f"${{{name}{end}" in unresolved_text for end in "}.")
            if name not in TOP_LEVEL_TYPES and not is_component(value) and not is_referenced:
                candidates = [other for other in resolved if other != name]
                raise UserError(f"'{name}' is not a setting. {suggest_name(name, candidates)}")
            self.values[name] = validator.validate_value(
                value, name, TOP_LEVEL_TYPES.get(name, Any)
            )
        self.redacted: dict[str, Any] = redact_secrets(resolved)
        self.params = {
            key: value
            for key, value in _iterate_leaves(unresolved, self.redacted)
            if not key.startswith(UNLOGGED_PREFIXES) and not key.endswith(TARGET)
        }

    def get_instance(self, name: str) -> Any:
        """Return the instance of the top-level component `name`."""
        return self.values[name].instance


def _iterate_leaves(unresolved: Any, resolved: Any, prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Yield (dotted key, resolved value), skipping interpolations of whole sections."""
    for name, value in unresolved.items():
        if isinstance(value, dict):
            yield from _iterate_leaves(value, resolved[name], f"{prefix}{name}.")
        elif not isinstance(resolved[name], dict):
            yield f"{prefix}{name}", resolved[name]
