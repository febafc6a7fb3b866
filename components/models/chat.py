"""Converts messages to token ids. Every stage uses this, so a prompt has the same ids in each."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from components.contract import UserError

Messages = list[dict[str, str]]

REASONING_START, REASONING_END = "<think>", "</think>"
# A Unicode noncharacter, which replaces text while the chat template is rendered.
PLACEHOLDER = "\ufdd0"


def merge_system_message(messages: Messages) -> Messages:
    """Move a leading system message into the first user message, for a model with no such role."""
    if len(messages) < 2 or messages[0]["role"] != "system":
        return messages
    system, user, *later = messages
    return [{**user, "content": f"{system['content']}\n\n{user['content']}"}, *later]


class ChatTokenizer:
    """Applies a chat template so that no message text can become a control token.

    Control tokens are the special tokens, and the added tokens that the chat template writes.
    DeepSeek-R1's turn markers are of the second kind.
    """

    def __init__(self, tokenizer: Any, options: Mapping[str, Any]) -> None:
        if not tokenizer.chat_template:
            raise UserError(f"{tokenizer.name_or_path} has no chat template. Use a chat model.")
        self.tokenizer = tokenizer
        self._options = options
        self._has_system_role = self._detect_system_role()

        added_tokens = tokenizer.added_tokens_decoder
        special_tokens = {i: token.content for i, token in added_tokens.items() if token.special}
        turns = [{"role": "user", "content": "?"}, {"role": "assistant", "content": PLACEHOLDER}]
        conversation = self._render_messages(turns, add_generation_prompt=False)
        closing_ids = self._encode(conversation.rpartition(PLACEHOLDER)[2])
        self.eos_token_id: int = next(
            (i for i in closing_ids if i in special_tokens), tokenizer.eos_token_id
        )

        template_text = f"{tokenizer.chat_template}{conversation}"
        markers = {
            token.content
            for token in added_tokens.values()
            if not token.special and re.search(r"\w\W", token.content)
            if token.content in template_text
        }
        self._control_pattern = _compile_literals([PLACEHOLDER, *special_tokens.values(), *markers])
        self._marker_pattern = _compile_literals(markers)
        self._turn_marker_pattern = _compile_literals(markers - {REASONING_START, REASONING_END})

    def encode_prompt(self, messages: Messages) -> list[int]:
        """Encode `messages` and the opening of the assistant's turn."""
        if not self._has_system_role:
            messages = merge_system_message(messages)
        pattern = self._control_pattern
        literals = [text for message in messages for text in pattern.findall(message["content"])]
        masked = [{**m, "content": pattern.sub(PLACEHOLDER, m["content"])} for m in messages]
        rendered = self._render_messages(masked, add_generation_prompt=True)
        first_segment, *segments = rendered.split(PLACEHOLDER)
        token_ids = self._encode(first_segment)
        for literal, segment in zip(literals, segments, strict=True):
            token_ids += self._encode_literal(literal, self._marker_pattern) + self._encode(segment)
        return token_ids

    def encode_target(self, text: str) -> list[int]:
        return [*self.encode_text(text), self.eos_token_id]

    def encode_text(self, text: str) -> list[int]:
        """Encode part of a reply. Its reasoning tags keep their tokens; turn markers do not."""
        return self._encode_literal(text, self._turn_marker_pattern)

    def decode(self, token_ids: list[int]) -> str:
        return self.tokenizer.decode(token_ids, skip_special_tokens=True)

    def _detect_system_role(self) -> bool:
        """Return False if the chat template rejects a system message, or omits it."""
        from jinja2 import TemplateError

        messages = [{"role": "system", "content": PLACEHOLDER}, {"role": "user", "content": "?"}]
        try:
            return PLACEHOLDER in self._render_messages(messages, add_generation_prompt=True)
        except TemplateError:
            return False

    def _render_messages(self, messages: Messages, add_generation_prompt: bool) -> str:
        return self.tokenizer.apply_chat_template(
            messages, tokenize=False, add_generation_prompt=add_generation_prompt, **self._options
        )

    def _encode_literal(self, text: str, marker_pattern: re.Pattern[str]) -> list[int]:
        # `split_special_tokens` has no effect on other added tokens, so each is cut in two.
        cuts = [match.start() + 1 for match in marker_pattern.finditer(text)]
        return [
            token_id
            for start, end in zip([0, *cuts], [*cuts, len(text)], strict=True)
            if start < end
            for token_id in self._encode(text[start:end], split_special_tokens=True)
        ]

    def _encode(self, text: str, **options: bool) -> list[int]:
        # The chat template has written the BOS token, if there is one.
        return self.tokenizer.encode(text, add_special_tokens=False, verbose=False, **options)


def _compile_literals(literals: Iterable[str]) -> re.Pattern[str]:
    """Return a pattern that matches the longest of `literals`, or nothing if there are none."""
    return re.compile("|".join(map(re.escape, sorted(literals, key=len, reverse=True))) or "(?!)")
