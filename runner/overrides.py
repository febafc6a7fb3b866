"""Command-line overrides: quoting them for Hydra's grammar, and redacting them for logs."""

import re
from typing import Any

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Quote, QuotedString
from hydra.errors import HydraException

from components.utils.credentials import REDACTED, redact_secrets, register_secrets

# The values of these keys are literal text: commas, quotes and ${...} have no special meaning.
TEXT_KEYS = ("question", "questions", "table", "documents", "to", "trained", "base")
PATH_KEYS = re.compile(r"(.*\.)?path|paths\..*|predictions")
QUOTED = re.compile(r"""(['"])(\\.|(?!\1)[^\\])*\1""", re.DOTALL)


def quote_text(text: str) -> str:
    """Return the override value that Hydra and OmegaConf read back as exactly `text`."""
    without_interpolation = re.sub(r"(\\*)\$\{", r"\1\1\\${", text)
    return QuotedString(without_interpolation, Quote.single).with_quotes()


def normalize_argument(argument: str) -> str:
    """Convert a command-line `argument` to the override that Hydra needs for it."""
    # A sweep selects its own experiment, so `+exp=` must replace it and not append.
    argument = re.sub(r"^\+exp=", "exp=", argument)
    key, _, value = argument.partition("=")
    if key.lstrip("+") in TEXT_KEYS and value != "null":
        text = _parse_value(argument) if QUOTED.fullmatch(value) else value
        return f"{key}={quote_text(text)}"
    # Hydra's grammar allows no ~, non-ASCII letter or parenthesis outside quotes. Paths have them.
    is_scalar = not key.startswith("-") and not re.search(r"""['",\[{]""", value)
    has_parenthesis = "(" in value and PATH_KEYS.fullmatch(key)
    if is_scalar and ("~" in value or not value.isascii() or has_parenthesis or "://" in value):
        return f"{key}='{value}'"
    return argument


def insert_override(arguments: list[str], override: str) -> list[str]:
    """Add `override` after the last one: Hydra rejects a flag between two overrides."""
    indices = [index for index, argument in enumerate(arguments) if is_override(argument)]
    end = indices[-1] + 1 if indices else 0
    return [*arguments[:end], override, *arguments[end:]]


def is_override(argument: str) -> bool:
    return "=" in argument and not argument.startswith("-")


def get_override_key(override: str) -> str:
    return override.partition("=")[0].lstrip("+~")


def register_override_secrets(override: str) -> None:
    register_secrets(_parse_value(override), get_override_key(override))


def redact_override(override: str) -> str:
    value = _parse_value(override)
    redacted = redact_secrets(value, get_override_key(override))
    if redacted == value:
        return override
    return f"{override.partition('=')[0]}={REDACTED if isinstance(value, list) else redacted}"


def _parse_value(override: str) -> Any:
    """Return the value of `override`, a list for a sweep, or the raw text if it is invalid."""
    try:
        parsed = OverridesParser.create().parse_override(override)
        return list(parsed.sweep_iterator()) if parsed.is_choice_sweep() else parsed.value()
    except HydraException:
        return override.partition("=")[2]
