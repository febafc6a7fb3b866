"""A generator whose replies come from a test's callback."""

from collections.abc import Callable
from dataclasses import dataclass, field

from components.generators.generator import Completion, Generator


@dataclass
class FakeGenerator(Generator):
    """`reply(request, sample_index)` returns the text. A final "…" means the token limit."""

    reply: Callable
    reports_stop_suffix: bool = True
    name: str = "scripted"
    calls: list = field(default_factory=list)

    def count_tokens(self, messages):
        return sum(len(message["content"]) for message in messages) // 4

    def generate(self, requests, sampling):
        self.calls.append(requests)
        return [
            [self._complete_sample(request, index, sampling) for index in range(request.samples)]
            for request in requests
        ]

    def _complete_sample(self, request, sample_index, sampling):
        text, stop, _ = self.reply(request, sample_index).partition([*sampling.stop, "\0"][0])
        return Completion(
            text,
            "length" if text.endswith("…") else "stop",
            stop_suffix=stop if self.reports_stop_suffix else None,
            billed_tokens=len(text.split()),
        )
