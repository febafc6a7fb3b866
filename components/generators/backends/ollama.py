"""Ollama's native API. Its OpenAI endpoint has no top-k or penalty, and truncates prompts."""

from typing import Any

from components.generators.backends.client import Body
from components.generators.backends.completions import build_completion, join_reasoning
from components.generators.backends.llama_cpp import NEUTRAL_FILTERS, NEUTRAL_PENALTIES
from components.generators.backends.openai_api import check_prompt_tokens
from components.generators.backends.raw_prompt import RawPromptBackend, omit_keys
from components.generators.generator import Completion, Request, SamplingParams

OPTION_NAMES = ("temperature", "top_p", "seed", "stop", *NEUTRAL_FILTERS, *NEUTRAL_PENALTIES)
FIRST_STEP_TOKENS = 64


class OllamaBackend(RawPromptBackend):
    name = "ollama"
    reports_stop_string = False
    stops_at_full_context = True

    def build_body(self, request: Request, sampling: SamplingParams, seed: int) -> Body:
        body = super().build_body(request, sampling, seed)
        return body | {"until": sampling.stop} if sampling.stop and "stop" not in body else body

    def get_neutral_parameters(self, sampling: SamplingParams) -> Body:
        return NEUTRAL_FILTERS | NEUTRAL_PENALTIES

    def build_pattern_parameters(self, pattern: str) -> Body:
        return {}  # Ollama constrains a reply only by a JSON schema

    def send_chat_body(self, body: Body) -> Completion:
        return self._send_native_body("/api/chat", body, {})

    def send_raw_body(self, body: Body) -> Completion:
        prompt = self.client.post_json(
            "/api/chat",
            _convert_body(body) | {"_debug_render_only": True},
            lambda response: response["_debug_info"]["rendered_template"],
        )
        # Here "think" only disables the parser that would take the tags out of the text.
        raw_prompt = {"prompt": prompt + body["prefix"], "raw": True, "think": False}
        # The strings in "until" are not sent. Doubling the limit bounds the tokens after them.
        stop_strings = body.get("until", [])
        token_limit = FIRST_STEP_TOKENS if stop_strings else body["max_tokens"]
        while True:
            attempt = body | {"max_tokens": min(token_limit, body["max_tokens"])}
            completion = self._send_native_body("/api/generate", attempt, raw_prompt)
            has_stop_string = any(stop in completion.text for stop in stop_strings)
            if has_stop_string or completion.finish_reason == "stop" or attempt == body:
                return completion
            token_limit *= 2

    def _send_native_body(self, path: str, body: Body, overrides: Body) -> Completion:
        def parse_response(response: dict[str, Any]) -> Completion:
            # Old versions ignore "truncate".
            check_prompt_tokens(body, response.get("prompt_eval_count"))
            message = response.get("message") or response | {"content": response["response"]}
            # Ollama aborts a reply that repeats one token, and then omits the reason and count.
            finish_reason = response.get("done_reason", "length")
            return build_completion(
                join_reasoning(message, finish_reason),
                finish_reason,
                response.get("eval_count") if response["done"] else body["max_tokens"],
                response.get("logprobs"),
            )

        return self.client.post_json(path, _convert_body(body) | overrides, parse_response)


def _convert_body(body: Body) -> Body:
    options = {name: body[name] for name in OPTION_NAMES if name in body}
    native_body = omit_keys(body, "max_tokens", "prefix", "until", "response_format", *OPTION_NAMES)
    native_body |= {
        "options": options | {"num_predict": body["max_tokens"]} | body.get("options", {}),
        "stream": False,
        "truncate": False,
        "shift": False,
    }
    if schema := body.get("response_format", {}).get("json_schema"):
        native_body["format"] = schema["schema"]
    return native_body
