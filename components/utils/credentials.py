"""Redacts credentials from configs, logs and error messages.

A value is a secret because of its key's name, or because of its position: in a request body, a
header, or a URL's user information or query.
"""

import json
import os
import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import unquote_plus

REDACTED = "***"
SECRET_NAME = re.compile(
    r"((api|secret|access|private|auth|subscription)[_-]?key([_-]?id)?|token|secret|passw(or)?d"
    r"|authorization|credentials?|cookie)$",
    re.IGNORECASE,
)
REQUEST_SECTION = re.compile(r"(^|[.+])(\w*_)?(body|headers|query)(\.|$)", re.IGNORECASE)
# The documented request fields whose values are strings that select a behaviour.
PUBLIC_REQUEST_FIELD = re.compile(
    r"body\.((chat_template_kwargs\.)?(reasoning_effort|reasoning_format|thinking_mode|think)"
    r"|reasoning\.(effort|summary)|(thinking|response_format)\.type|provider\.(order|sort)"
    r"|verbosity|service_tier|tool_choice|prompt_cache_retention|keep_alive|samplers|stop)$"
)
VARIABLE_NAME = re.compile(r"[A-Z0-9]+(_[A-Z0-9]+)+")
URL_USER_INFO = re.compile(r"(?<=://)[^/\s]+@")
URL_QUERY = re.compile(r"(://[^\s?]*\?)([^\s'\"]+)")
MIN_SECRET_LENGTH = 6  # a shorter value would match ordinary words in a message

_registered_secrets: set[str] = set()


def strip_url_credentials(text: str) -> str:
    return URL_USER_INFO.sub("", text)


def redact_secrets(value: Any, key: str = "") -> Any:
    """Return a copy of the config `value`, whose dotted path is `key`, without its secrets."""
    if isinstance(value, dict):
        return {name: redact_secrets(item, f"{key}.{name}") for name, item in value.items()}
    if isinstance(value, list):
        return [redact_secrets(item, key) for item in value]
    if _is_secret(value, key):
        return REDACTED
    return _redact_urls(value) if isinstance(value, str) else value


def register_secrets(value: Any, key: str = "") -> None:
    """Make `redact_text` remove the secrets of the config `value`, which servers may echo."""
    for secret in _find_secrets(value, key):
        forms = (secret, unquote_plus(secret), json.dumps(secret)[1:-1])
        _registered_secrets.update(form for form in forms if len(form) >= MIN_SECRET_LENGTH)


def redact_text(text: str) -> str:
    """Call this before truncating `text`: a part of a secret is not recognised."""
    for secret in sorted(_registered_secrets, key=len, reverse=True):
        text = text.replace(secret, REDACTED)
    return _redact_urls(text)


def _is_secret(value: object, key: str) -> bool:
    if value is None or isinstance(value, bool) or PUBLIC_REQUEST_FIELD.search(key):
        return False
    if key.endswith("key_env"):  # should be a variable's name, and is often the key itself
        return not (str(value) in os.environ or VARIABLE_NAME.fullmatch(str(value)))
    return bool(SECRET_NAME.search(key) or (isinstance(value, str) and REQUEST_SECTION.search(key)))


def _redact_urls(text: str) -> str:
    def redact_query(match: re.Match[str]) -> str:
        return match[1] + re.sub(r"([^&=]*=)?[^&]+", rf"\1{REDACTED}", match[2])

    return URL_QUERY.sub(redact_query, strip_url_credentials(text))


def _find_secrets(value: Any, key: str) -> Iterator[str]:
    if isinstance(value, dict):
        for name, item in value.items():
            yield from _find_secrets(item, f"{key}.{name}")
    elif isinstance(value, list):
        for item in value:
            yield from _find_secrets(item, key)
    elif _is_secret(value, key):
        yield str(value)
    elif key.endswith("key_env"):
        yield os.environ.get(str(value), "")
    elif isinstance(value, str):
        for user_info in URL_USER_INFO.findall(value):
            yield user_info.removesuffix("@").rpartition(":")[2]
        for _, query in URL_QUERY.findall(value):
            yield from (parameter.split("=", 1)[-1] for parameter in query.split("&"))
