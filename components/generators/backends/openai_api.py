"""OpenAI's chat completions API: the backend of any unrecognised server, and the others' base."""

import logging
import re
from dataclasses import dataclass, field
from typing import Any, ClassVar

from components.generators.backends.client import Body, JsonClient
from components.generators.backends.completions import build_completion, parse_chat_completion
from components.generators.backends.errors import ContextError, RequestError
from components.generators.backends.patterns import expand_unicode_properties
from components.generators.generator import Completion, Request, SamplingParams
from components.models.chat import merge_system_message

logger = logging.getLogger(__name__)

# OpenAI's reasoning models reject all of these but `seed`. A rejected one is omitted from then on.
OPTIONAL_PARAMETERS = (
    "max_tokens",
    "temperature",
    "top_p",
    "seed",
    "stop",
    "logprobs",
    "structured_outputs",
)
UNSUPPORTED_ERROR = re.compile(
    r"(?i)unsupported|not supported|unknown param|unrecognized request|unexpected field"
)
SYSTEM_ROLE_ERROR = re.compile(
    r"(?i)system (role|message)s? (is |are )?not supported|support 'system'|roles must alternate"
)
CONTEXT_ERROR = re.compile(
    r"(?i)context.(length|window|size)|too (long|large)|max_model_len|maximum model length"
    r"|max_(completion_)?tokens.{0,80}(at most|less than|greater than|exceed)"
)
# A reply that never ended: OpenAI's spent every token on reasoning, or Ollama's repeated a token.
OUTPUT_LIMIT_ERROR = re.compile(r"model output limit was reached|token repeat limit reached")
# No prompt is truncated below this size; a smaller count comes from a prompt cache.
MIN_TRUNCATED_PROMPT_TOKENS = 128


@dataclass
class OpenAiBackend:
    """Converts a request to a body, and a body to a completion. The body is the cache key."""

    name: ClassVar[str] = "openai"
    reports_stop_string: ClassVar[bool] = False
    stops_at_full_context: ClassVar[bool] = False  # where other servers refuse the request

    client: JsonClient
    model: str
    extra_body: Body
    context_length: int | None = None
    rejected_parameters: set[str] = field(default_factory=set)
    has_system_role: bool = True

    def build_body(self, request: Request, sampling: SamplingParams, seed: int) -> Body:
        body: Body = {
            "model": self.model,
            "messages": request.messages,
            "max_tokens": sampling.max_new_tokens,
            "temperature": sampling.temperature,
            "top_p": sampling.top_p,
            "seed": seed,
            **self.get_neutral_parameters(sampling),
            **self.extra_body,
        }
        if sampling.top_k:
            body["top_k"] = sampling.top_k
        # Where a stop string and the end of the reply look alike, `Server` applies the former.
        if sampling.stop and (self.reports_stop_string or not request.needs_stop_suffix):
            body["stop"] = sampling.stop
        if request.return_token_texts:
            body["logprobs"] = True
        if request.pattern:
            body |= self.build_pattern_parameters(request.pattern)
        if request.schema:
            schema = {"name": "reply", "schema": request.schema, "strict": True}
            body["response_format"] = {"type": "json_schema", "json_schema": schema}
        return body | self.build_prefix_parameters(request, sampling)

    def get_neutral_parameters(self, sampling: SamplingParams) -> Body:
        """Return the parameters that disable the server's own sampling filters and penalties."""
        return {}

    def build_pattern_parameters(self, pattern: str) -> Body:
        return {"structured_outputs": {"regex": expand_unicode_properties(pattern)}}

    def build_prefix_parameters(self, request: Request, sampling: SamplingParams) -> Body:
        if not request.prefix:
            return {}
        return {
            "messages": [*request.messages, {"role": "assistant", "content": request.prefix}],
            "continue_final_message": True,
            "add_generation_prompt": False,
        }

    def request_completion(self, body: Body) -> Completion:
        """Send `body`, adapted to whatever the server has rejected. Raises RequestError."""
        while True:
            adapted_body = self._adapt_body(body)
            try:
                return self.send_body(adapted_body)
            except RequestError as error:
                if OUTPUT_LIMIT_ERROR.search(str(error)):
                    return build_completion("", "length", body["max_tokens"])
                if error.status == 413 or (
                    error.status == 400 and CONTEXT_ERROR.search(str(error))
                ):
                    raise ContextError(str(error)) from None
                self._record_rejection(error, adapted_body)
                if self._adapt_body(body) == adapted_body:
                    raise

    def send_body(self, body: Body) -> Completion:
        def parse_response(response: Any) -> Completion:
            usage = response.get("usage") or {}
            check_prompt_tokens(body, usage.get("prompt_tokens"))
            return parse_chat_completion(response)

        return self.client.post_json("chat/completions", body, parse_response)

    def is_cut_by_context(self, completion: Completion, body: Body) -> bool:
        """Return True if a full context, and not `max_tokens`, ended `completion`."""
        is_short = completion.token_count < body["max_tokens"]
        return self.stops_at_full_context and completion.finish_reason == "length" and is_short

    def _adapt_body(self, body: Body) -> Body:
        adapted = {key: value for key, value in body.items() if key not in self.rejected_parameters}
        if "max_tokens" not in adapted:
            adapted.setdefault("max_completion_tokens", body["max_tokens"])
        if not self.has_system_role:
            adapted["messages"] = merge_system_message(body["messages"])
        return adapted

    def _record_rejection(self, error: RequestError, body: Body) -> None:
        message = str(error)
        if SYSTEM_ROLE_ERROR.search(message):
            self.has_system_role = False
        elif error.status in (400, 403, 422) and UNSUPPORTED_ERROR.search(message):
            for name in OPTIONAL_PARAMETERS:
                is_named = name in body and re.search(rf"\b{name}\b", message)
                if is_named and name not in self.rejected_parameters:
                    self.rejected_parameters.add(name)
                    if name not in ("max_tokens", "stop"):  # these two have exact substitutes
                        logger.warning("%s rejects '%s', so it is not sent", self.model, name)


def check_prompt_tokens(body: Body, prompt_tokens: int | None) -> None:
    """Raise ContextError if the server read fewer tokens than the prompt has words."""
    word_count = sum(len(message["content"].split()) for message in body["messages"])
    if MIN_TRUNCATED_PROMPT_TOKENS <= (prompt_tokens or 0) < word_count:
        raise ContextError(f"it truncated a prompt of {word_count} words to {prompt_tokens} tokens")
