"""Builds a `Completion` from a server's response, whichever fields that server uses."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from components.generators.backends.errors import AbortError, RefusalError
from components.generators.generator import Completion
from components.models.chat import REASONING_END, REASONING_START

# A server's tokenizer is unknown, and tables take more tokens than prose does.
BYTES_PER_TOKEN = 2.5
# vLLM and OpenRouter; llama.cpp, DeepSeek and `transformers serve`; Ollama.
REASONING_FIELDS = ("reasoning", "reasoning_content", "thinking")
# Any finish reason outside these three groups, such as "abort" or "error", is an aborted reply.
STOP_REASONS = ("stop", "eos", "eos_token", "stop_sequence", "end_turn", "tool_calls")
LENGTH_REASONS = ("length", "model_length", "max_tokens", "repetition")
REFUSAL_REASONS = ("content_filter", "refusal", "safety", "recitation")


def estimate_token_count(text: str) -> int:
    return round(len(text.encode(errors="replace")) / BYTES_PER_TOKEN)


def build_completion(
    text: str,
    finish_reason: str | None,
    token_count: int | None,
    tokens: Sequence[dict[str, Any]] | None = None,
    stop_suffix: str | None = None,
) -> Completion:
    """Each of `tokens` has the keys "token" and "logprob"."""
    reason = (finish_reason or "stop").lower()
    if reason in REFUSAL_REASONS:
        raise RefusalError(f"it refused a request (finish_reason={finish_reason})")
    if reason not in STOP_REASONS + LENGTH_REASONS:
        raise AbortError(f"it did not finish a reply (finish_reason={finish_reason})")
    if not isinstance(text, str):
        raise TypeError(f"Expected text; got {type(text).__name__}.")
    return Completion(
        text,
        "length" if reason in LENGTH_REASONS else "stop",
        logprobs=[token["logprob"] for token in tokens] if tokens else None,
        token_texts=[token["token"] for token in tokens] if tokens else None,
        stop_suffix=stop_suffix,
        billed_tokens=token_count or estimate_token_count(text),
    )


def parse_chat_completion(response: dict[str, Any]) -> Completion:
    choice = response["choices"][0]
    if refusal := choice["message"].get("refusal"):
        raise RefusalError(f"it refused a request ({refusal})")
    return build_completion(
        join_reasoning(choice["message"], choice.get("finish_reason")),
        choice.get("finish_reason"),
        (response.get("usage") or {}).get("completion_tokens"),
        (choice.get("logprobs") or {}).get("content"),
        get_stop_suffix(choice),
    )


def join_reasoning(message: dict[str, Any], finish_reason: str | None) -> str:
    """Return the text of `message`, with the thinking text that the server separated put back."""
    content = message.get("content") or ""
    reasoning = next(filter(None, map(message.get, REASONING_FIELDS)), None)
    if not reasoning:
        return content
    if content:
        return f"{REASONING_START}{reasoning}{REASONING_END}{content}"
    # A reasoning parser takes a finished reply with no closing tag for thinking text.
    return REASONING_START + reasoning if finish_reason == "length" else reasoning


def get_stop_suffix(choice: dict[str, Any]) -> str | None:
    """Return vLLM's `stop_reason`, which is a stop string, a token id or null."""
    if "stop_reason" not in choice:
        return None
    return choice["stop_reason"] if isinstance(choice["stop_reason"], str) else ""


def apply_stop_strings(completion: Completion, stop_strings: Sequence[str]) -> Completion:
    """Cut `completion` at the first of `stop_strings`, for a server that did not apply them."""
    text = completion.text
    matches = [(text.index(stop), stop) for stop in stop_strings if stop in text]
    if not matches:
        return completion
    index, stop = min(matches)
    token_texts, removed_length = list(completion.token_texts or []), len(text) - index
    while token_texts and len(token_texts[-1]) <= removed_length:
        removed_length -= len(token_texts.pop())
    return replace(
        completion,
        text=text[:index],
        finish_reason="stop",
        logprobs=(completion.logprobs or [])[: len(token_texts)] or None,
        token_texts=token_texts or None,
        stop_suffix=stop,
        billed_tokens=max(1, round(completion.billed_tokens * (index + len(stop)) / len(text))),
    )
