"""The base of the backends that can continue a partial reply exactly."""

from components.generators.backends.client import Body
from components.generators.backends.openai_api import OpenAiBackend
from components.generators.generator import Completion, Request, SamplingParams


class RawPromptBackend(OpenAiBackend):
    """A server that can render its chat template, and complete the resulting text.

    Chat templates alter a partial reply: DeepSeek-R1's deletes the text before `</think>`, and
    Llama 3's trims it. So a body with a "prefix" key bypasses the chat endpoint, and the model
    sees the text that it would see in this process. That covers every reply that may be continued
    later, and every reply with a pattern, which applies from the first token.
    """

    reports_stop_string = True

    def build_prefix_parameters(self, request: Request, sampling: SamplingParams) -> Body:
        is_raw = request.prefix or request.pattern or sampling.stop
        return {"prefix": request.prefix} if is_raw else {}

    def send_body(self, body: Body) -> Completion:
        return self.send_raw_body(body) if "prefix" in body else self.send_chat_body(body)

    def send_chat_body(self, body: Body) -> Completion:
        return super().send_body(body)

    def send_raw_body(self, body: Body) -> Completion:
        raise NotImplementedError


def omit_keys(body: Body, *keys: str) -> Body:
    return {key: value for key, value in body.items() if key not in keys}
