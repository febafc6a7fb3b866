"""vLLM, whose sampling defaults come from the checkpoint's generation_config.json."""

from operator import itemgetter
from typing import Any

from components.generators.backends.client import Body
from components.generators.backends.completions import build_completion, get_stop_suffix
from components.generators.backends.raw_prompt import RawPromptBackend, omit_keys
from components.generators.generator import Completion, SamplingParams

TEMPLATE_PARAMETERS = ("messages", "chat_template", "chat_template_kwargs")


class VllmBackend(RawPromptBackend):
    name = "vllm"

    def get_neutral_parameters(self, sampling: SamplingParams) -> Body:
        return {"top_k": -1, "min_p": 0.0, "repetition_penalty": 1.0}

    def send_raw_body(self, body: Body) -> Completion:
        chat = {key: body[key] for key in TEMPLATE_PARAMETERS if key in body}
        token_ids = self._request_tokens(chat | {"add_generation_prompt": True})
        if body["prefix"]:
            token_ids += self._request_tokens(
                {"prompt": body["prefix"], "add_special_tokens": False}
            )
        parameters = omit_keys(body, "prefix", *TEMPLATE_PARAMETERS) | {"prompt": token_ids}
        if "logprobs" in body:
            parameters["logprobs"] = 1  # a count of alternatives on this endpoint
        return self.client.post_json("completions", parameters, _parse_text_completion)

    def _request_tokens(self, body: Body) -> list[int]:
        return self.client.post_json(
            "/tokenize", body | {"model": self.model}, itemgetter("tokens")
        )


def _parse_text_completion(response: dict[str, Any]) -> Completion:
    choice = response["choices"][0]
    logprobs = choice.get("logprobs") or {"tokens": [], "token_logprobs": []}
    pairs = zip(logprobs["tokens"], logprobs["token_logprobs"], strict=True)
    return build_completion(
        choice["text"],
        choice["finish_reason"],
        response["usage"]["completion_tokens"],
        [{"token": token, "logprob": logprob} for token, logprob in pairs],
        get_stop_suffix(choice),
    )
