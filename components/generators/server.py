"""A model behind an HTTP server, with concurrent requests, bounded retries and a reply cache.

`backends/` holds the differences between OpenAI, vLLM, llama.cpp and Ollama.
"""

import sqlite3
import zlib
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import astuple, dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from annotated_types import Ge
from pydantic import HttpUrl, ValidationError

from components.contract import PositiveFloat, PositiveInt, Unkeyed, UserError
from components.generators.backends.completions import apply_stop_strings, estimate_token_count
from components.generators.backends.errors import (
    ContextError,
    RefusalError,
    RequestError,
    suggest_fix,
)
from components.generators.backends.turns import escape_turn_markers, run_tool_loop
from components.generators.generator import Completion, Generator, Request, SamplingParams
from components.models.chat import Messages
from components.utils.credentials import redact_text, register_secrets, strip_url_credentials
from components.utils.hashing import compute_digest, derive_seed
from components.utils.progress import create_progress_bar

if TYPE_CHECKING:
    from components.generators.backends.openai_api import OpenAiBackend

HELLO = Request([{"role": "user", "content": "Hello"}])
MAX_ERROR_LENGTH = 400
PROMPT_EXCERPT_LENGTH = 100
# A cache key holds these keys of a request body at its top level, and the others in "extra_body".
STANDARD_KEYS = (
    "model",
    "messages",
    "max_tokens",
    "temperature",
    "top_p",
    "seed",
    "stop",
    "logprobs",
)


@dataclass(kw_only=True)
class Server(Generator):
    """The API key is read from the variable that `api_key_env` names, so no config holds it."""

    version = 2

    name: str
    url: Unkeyed[str]
    cache: Unkeyed[Path | None]  # None disables the reply cache
    api: Literal["auto", "openai", "vllm", "llama_cpp", "ollama"] = "auto"
    revision: str | None = None  # replaces `url` in keys, so that the server can move
    api_key_env: Unkeyed[str | None] = None  # None is OPENAI_API_KEY for OpenAI, and otherwise none
    concurrency: Unkeyed[PositiveInt] = 16
    retries: Unkeyed[Annotated[int, Ge(0)]] = 5
    timeout: Unkeyed[PositiveFloat] = 300
    extra_body: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        # Neither message quotes the value, which may hold a key.
        try:
            HttpUrl(self.url)
        except ValidationError:
            raise UserError(
                "url must be an http:// or https:// address, such as http://HOST:8000/v1."
            ) from None
        if self.api_key_env and not self.api_key_env.isidentifier():
            raise UserError(
                "api_key_env must be the name of an environment variable, not the key itself."
            )

    def fingerprint(self) -> dict[str, object]:
        return {"url": None if self.revision else strip_url_credentials(self.url)}

    def preflight(self) -> None:
        """Detect an unreachable server or an unknown model name before any stage runs."""
        self.check_sampling(SamplingParams(max_new_tokens=16))

    def check_sampling(self, sampling: SamplingParams, needs_continuation: bool = False) -> None:
        request = replace(HELLO, prefix="Hello") if needs_continuation else HELLO
        with self._convert_errors(sampling):
            context_length = self._backend.context_length
            if context_length and sampling.max_new_tokens >= context_length:
                raise ContextError(f"its context length is {context_length}")
            self._complete_turn(request, sampling, 0, cache=None)

    def without_cache(self) -> "Server":
        return replace(self, cache=None)

    def count_tokens(self, messages: Messages) -> int:
        return estimate_token_count("".join(message["content"] for message in messages))

    def get_metadata(self) -> dict[str, str]:
        metadata = super().get_metadata()
        if backend := self.__dict__.get("_backend"):
            metadata["api"] = backend.name
            if backend.rejected_parameters:
                metadata["rejected_parameters"] = ", ".join(sorted(backend.rejected_parameters))
        return metadata

    def generate(
        self, requests: Sequence[Request], sampling: SamplingParams
    ) -> list[list[Completion]]:
        if not requests:
            return []
        # One HTTP request for each sample, because many servers ignore `n`.
        samples = [(request, index) for request in requests for index in range(request.samples)]
        with (
            self._convert_errors(sampling),
            self._open_cache() as cache,
            create_progress_bar(len(samples), "reply") as progress_bar,
            ThreadPoolExecutor(self.concurrency) as pool,
        ):
            _ = self._backend  # detected once, before the threads start

            def complete_sample(sample: tuple[Request, int]) -> Completion:
                completion = self._complete_sample(*sample, sampling, cache)
                progress_bar.update()
                return completion

            completions = iter(list(pool.map(complete_sample, samples)))
        return [[next(completions) for _ in range(request.samples)] for request in requests]

    @contextmanager
    def _open_cache(self) -> Iterator[Any]:
        from diskcache import Cache, JSONDisk

        if self.cache is None:
            yield None
            return
        directory = self.cache / "replies"
        try:
            with Cache(directory, disk=JSONDisk) as cache:
                yield cache
        except sqlite3.OperationalError:  # a full or read-only disk, which the runner explains
            raise
        except (sqlite3.DatabaseError, zlib.error) as error:
            raise UserError(
                f"The reply cache {directory} is corrupt ({error}). Delete that directory, or "
                "set paths.cache to another."
            ) from None

    def _complete_sample(
        self, request: Request, sample_index: int, sampling: SamplingParams, cache: Any
    ) -> Completion:
        seed = derive_seed(request.seed, sample_index) % 2**31
        try:
            if request.tool is None:
                return self._complete_turn(request, sampling, seed, cache)
            turn_sampling = replace(sampling, stop=[*sampling.stop, request.tool.trigger])
            return run_tool_loop(
                request.tool,
                lambda text: self._complete_turn(
                    replace(request, prefix=request.prefix + text), turn_sampling, seed, cache
                ),
            )
        except RefusalError as error:
            if request.allows_refusal:
                return Completion("", "refused")
            if isinstance(error, ContextError):
                raise
            excerpt = redact_text(request.messages[-1]["content"])[-PROMPT_EXCERPT_LENGTH:]
            raise RefusalError(f"for the prompt that ends with {excerpt!r}, {error}") from None

    def _complete_turn(
        self, request: Request, sampling: SamplingParams, seed: int, cache: Any
    ) -> Completion:
        backend = self._backend
        body = backend.build_body(escape_turn_markers(request), sampling, seed)
        key = self._compute_cache_key(body, sampling)
        if cache is not None and (stored := cache.get(key)) is not None:
            completion = Completion(*stored)
            if not backend.is_cut_by_context(completion, body):
                return apply_stop_strings(completion, sampling.stop)
        completion = apply_stop_strings(backend.request_completion(body), sampling.stop)
        if backend.is_cut_by_context(completion, body):
            raise ContextError(f"its context was full after {completion.token_count} new tokens")
        if request.needs_stop_suffix and completion.stop_suffix is None:
            completion = replace(completion, stop_suffix="")  # no stop string was sent
        if cache is not None and request.is_usable(completion.text):
            cache[key] = astuple(completion)
        return completion

    def _compute_cache_key(self, body: dict[str, Any], sampling: SamplingParams) -> str:
        identity = {key: body[key] for key in STANDARD_KEYS if key in body}
        identity["extra_body"] = {key: body[key] for key in body if key not in STANDARD_KEYS}
        if sampling.stop and "stop" not in body:
            identity["local_stop"] = sampling.stop
        return compute_digest([self.revision or strip_url_credentials(self.url), identity])

    @contextmanager
    def _convert_errors(self, sampling: SamplingParams) -> Iterator[None]:
        try:
            yield
        except RequestError as error:
            address = strip_url_credentials(self.url).partition("?")[0]
            raise UserError(
                f"{self.name} at {address} failed: "
                f"{redact_text(str(error))[:MAX_ERROR_LENGTH].rstrip('.')}. "
                f"{suggest_fix(error, sampling.max_new_tokens)} "
                "The same command then resumes the run."
            ) from None

    @cached_property
    def _backend(self) -> "OpenAiBackend":
        from components.generators.backends.client import JsonClient
        from components.generators.backends.detection import create_backend

        register_secrets({"url": self.url, "extra_body": self.extra_body})
        client = JsonClient(self.url, self.api_key_env, self.retries, self.timeout)
        return create_backend(client, self.api, self.name, self.extra_body)
