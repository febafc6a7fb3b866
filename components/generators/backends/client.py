"""JSON over HTTP to one server, with its API key and retries."""

import os
from collections.abc import Callable
from typing import Any, TypeVar
from urllib.parse import parse_qsl, urlsplit

import httpx2
import openai

from components.contract import UserError
from components.generators.backends.errors import AbortError, RequestError
from components.utils.credentials import redact_secrets, register_secrets
from components.utils.terminal import sanitize_terminal_text

T = TypeVar("T")
Body = dict[str, Any]

OPENAI_HOST = "api.openai.com"
OPENAI_KEY_VARIABLE = "OPENAI_API_KEY"
# A probe that gets one of these statuses, or no response, says nothing of the kind of server.
TRANSIENT_STATUSES = (None, 429, 502, 503, 504)
# llama.cpp's HTTP 500 for output that its chat parser rejects, such as invalid UTF-8.
OUTPUT_PARSE_ERROR = "Failed to parse input"


def is_openai_url(url: str) -> bool:
    parts = urlsplit(url)
    return parts.scheme == "https" and f".{parts.hostname}".endswith(f".{OPENAI_HOST}")


def select_key_variable(url: str, api_key_env: str | None) -> str | None:
    """Return the environment variable whose value may be sent to `url`, if there is one."""
    return api_key_env or (OPENAI_KEY_VARIABLE if is_openai_url(url) else None)


def read_api_key(variable: str) -> str:
    api_key = os.environ.get(variable, "").strip()
    name = redact_secrets(variable, "api_key_env")  # it may be the key itself
    if not api_key:
        raise UserError(
            f"The environment variable {name} is unset or empty. Set it to the API key, or set "
            "api_key_env to the name of a variable that holds the key."
        )
    if not (api_key.isascii() and api_key.isprintable()):
        raise UserError(
            f"The API key in the environment variable {name} has a non-ASCII or control "
            "character. Copy the key again."
        )
    register_secrets(api_key, "api_key")  # some servers quote a key that they reject
    return api_key


class ThirdPartyClient(openai.OpenAI):
    """Omits the headers from OPENAI_ORG_ID, OPENAI_PROJECT_ID and OPENAI_CUSTOM_HEADERS."""

    @property
    def default_headers(self) -> dict[str, str | openai.Omit]:
        media_type = "application/json"
        return {"Accept": media_type, "Content-Type": media_type, "User-Agent": self.user_agent}


class JsonClient:
    """A path that starts with "/" is relative to the server's root; any other to `url`."""

    def __init__(self, url: str, api_key_env: str | None, retries: int, timeout: float) -> None:
        parts = urlsplit(url)
        self._api_url = parts._replace(query="", fragment="").geturl().rstrip("/")
        self._retries = retries
        key_variable = select_key_variable(url, api_key_env)
        client_type = openai.OpenAI if is_openai_url(url) else ThirdPartyClient
        self._client = client_type(
            base_url=self._api_url,
            # None would make the client read OPENAI_API_KEY.
            api_key=read_api_key(key_variable) if key_variable else "none",
            max_retries=retries,
            timeout=timeout,
            default_query=dict(parse_qsl(parts.query)),
            http_client=openai.DefaultHttpxClient(
                event_hooks={"response": [_disable_futile_retry]}
            ),
        )

    def post_json(self, path: str, body: Body, parse_response: Callable[[Any], T]) -> T:
        """Return `parse_response` of the response's JSON, and retry if that raises."""
        # The openai client retries HTTP errors and timeouts, but not a malformed or aborted 200.
        malformed = last_error = RequestError(
            f"its responses to {path} are not in the expected format"
        )
        for _ in range(self._retries + 1):
            response = self._send_request(self._client.post, path, body=body)
            try:
                return parse_response(response.json())
            except AbortError as error:
                last_error = error
            except (AttributeError, LookupError, TypeError, ValueError):
                last_error = malformed
        raise last_error

    def probe_endpoint(self, path: str) -> Body:
        """Return the JSON object at `path`, or an empty one if the server has no such endpoint."""
        for retries in (0, self._retries):
            try:
                response = self._send_request(
                    self._client.get, path, options={"max_retries": retries}
                ).json()
                return response if isinstance(response, dict) else {}
            except ValueError:
                break
            except RequestError as error:
                if error.status not in TRANSIENT_STATUSES:
                    break
                if retries == self._retries:
                    raise
        return {}

    def _send_request(self, send: Callable[..., Any], path: str, **arguments: Any) -> Any:
        is_root_path = path.startswith("/")
        base_url = self._api_url.removesuffix("/v1") if is_root_path else f"{self._api_url}/"
        try:
            return send(base_url + path, cast_to=httpx2.Response, **arguments)
        except openai.OpenAIError as error:
            message = sanitize_terminal_text(_describe_error(error))
            raise RequestError(message, getattr(error, "status_code", None)) from None


def _describe_error(error: openai.OpenAIError) -> str:
    if not isinstance(error, openai.APIStatusError):
        return str(error)
    # The client's own message omits a body that is not in OpenAI's format.
    details = error.body.get("message") if isinstance(error.body, dict) else None
    return f"HTTP {error.status_code}: {details or error.response.text}"


def _disable_futile_retry(response: httpx2.Response) -> None:
    if response.status_code == 500 and OUTPUT_PARSE_ERROR.encode() in response.read():
        response.headers["x-should-retry"] = "false"  # the openai client obeys this header
