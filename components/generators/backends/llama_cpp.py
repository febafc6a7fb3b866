"""llama.cpp's `llama-server`. Only its native /completion endpoint names the stop string."""

import re
from functools import cached_property
from operator import itemgetter
from typing import Any

from components.generators.backends.client import OUTPUT_PARSE_ERROR, Body
from components.generators.backends.completions import build_completion
from components.generators.backends.errors import RequestError
from components.generators.backends.patterns import convert_to_gbnf
from components.generators.backends.raw_prompt import RawPromptBackend, omit_keys
from components.generators.generator import Completion, SamplingParams

NEUTRAL_PENALTIES = {"repeat_penalty": 1.0, "presence_penalty": 0.0, "frequency_penalty": 0.0}
NEUTRAL_FILTERS = {"top_k": 0, "min_p": 0.0, "typical_p": 1.0}


class LlamaCppBackend(RawPromptBackend):
    name = "llama_cpp"
    stops_at_full_context = True

    def get_neutral_parameters(self, sampling: SamplingParams) -> Body:
        """Send only what changes the result, so that an equivalent request has one cache key."""
        neutral = NEUTRAL_PENALTIES | {"dry_multiplier": 0.0}
        if sampling.temperature:
            neutral |= NEUTRAL_FILTERS | {"xtc_probability": 0.0, "mirostat": 0}
        return {name: value for name, value in neutral.items() if self._defaults.get(name) != value}

    def build_pattern_parameters(self, pattern: str) -> Body:
        return {"grammar": convert_to_gbnf(pattern)}

    def send_chat_body(self, body: Body) -> Completion:
        try:
            return super().send_chat_body(body)
        except RequestError as error:
            if OUTPUT_PARSE_ERROR not in str(error):
                raise
            return self.send_raw_body(body | {"prefix": ""})

    def send_raw_body(self, body: Body) -> Completion:
        chat = omit_keys(body, "prefix", "grammar", "response_format")
        prompt = self.client.post_json("/apply-template", chat, itemgetter("prompt"))
        parameters = omit_keys(body, "messages", "prefix", "logprobs", "response_format")
        parameters |= {"prompt": prompt + body["prefix"], "n_predict": body["max_tokens"]}
        if "logprobs" in body:
            parameters["n_probs"] = 1
        if schema := body.get("response_format", {}).get("json_schema"):
            parameters["json_schema"] = schema["schema"]
        try:
            return self.client.post_json("/completion", parameters, _parse_native_completion)
        except RequestError as error:
            # For output that is not valid UTF-8, only the error message has the text.
            if match := re.search(rf"(?s){OUTPUT_PARSE_ERROR} at pos \d+: (.*)", str(error)):
                return build_completion(match[1], "length", body["max_tokens"])
            raise

    @cached_property
    def _defaults(self) -> Body:
        properties = self.client.probe_endpoint("/props")
        return (properties.get("default_generation_settings") or {}).get("params") or {}


def _parse_native_completion(response: dict[str, Any]) -> Completion:
    return build_completion(
        response["content"],
        "length" if response["stop_type"] == "limit" else "stop",
        response["tokens_predicted"],
        response.get("completion_probabilities"),
        response["stopping_word"],
    )
