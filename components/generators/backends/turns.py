"""What the in-process sampler does with token ids, done with text: turn markers and tool calls."""

import re
from collections.abc import Callable
from dataclasses import replace

from components.generators.generator import Completion, Request, Tool

# The first character of a turn marker, in the styles of ChatML, Llama, DeepSeek, Gemma and Mistral.
TURN_MARKER_START = re.compile(
    r"<(?=[|｜][^<>\s]{1,40}>|[^<>\s]{1,40}[|｜]>|(?:start|end)_of_turn>|/s>)|\[(?=/?INST\])"
)
ZERO_WIDTH_SPACE = "\u200b"


def escape_turn_markers(request: Request) -> Request:
    """Break each turn marker in `request`, which a server would encode as a control token."""

    def escape_text(text: str) -> str:
        return TURN_MARKER_START.sub(rf"\g<0>{ZERO_WIDTH_SPACE}", text)

    messages = [{**m, "content": escape_text(m["content"])} for m in request.messages]
    return replace(request, messages=messages, prefix=escape_text(request.prefix))


def run_tool_loop(tool: Tool, continue_reply: Callable[[str], Completion]) -> Completion:
    """Alternate the model's turns and `tool`. `continue_reply` receives the reply so far."""
    text, token_count = "", 0
    logprobs: list[float] = []
    token_texts: list[str] = []
    while True:
        turn = continue_reply(text)
        text += turn.text
        token_count += turn.token_count
        logprobs += turn.logprobs or []
        token_texts += turn.token_texts or []
        result = tool.execute(text) if turn.finish_reason == "stop" else None
        if not result:
            return Completion(
                text, turn.finish_reason, None, logprobs, token_texts, billed_tokens=token_count
            )
        text += tool.trigger + result
