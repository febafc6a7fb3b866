"""Constrains a completion to a regular expression, with llguidance."""

from functools import cached_property

import llguidance.hf
import torch
from llguidance import LLMatcher, LLParserLimits, LLTokenizer
from torch import Tensor

from components.contract import UserError
from components.models.chat import ChatTokenizer

# Higher than llguidance's defaults, for alternations of thousands of cell values.
PARSER_LIMITS = LLParserLimits(
    initial_lexer_fuel=50_000_000, step_lexer_fuel=10_000_000, verbose_errors=False
)


class RegexLogitsProcessor:
    """The state of one sequence in its pattern's automaton."""

    def __init__(self, matcher: LLMatcher) -> None:
        self._matcher = matcher

    def consume_token(self, token_id: int) -> None:
        self._matcher.consume_token(token_id)

    def get_forced_tokens(self) -> list[int]:
        """Return the next tokens for which the pattern leaves no choice."""
        return self._matcher.compute_ff_tokens()

    def count_valid_tokens(self, token_ids: list[int]) -> int:
        return self._matcher.validate_tokens(token_ids)

    def compute_bitmasks(self, draft: list[int]) -> list[bytes]:
        """Return the allowed tokens, one bit each, now and after each token of `draft`."""
        bitmasks = [self._matcher.compute_bitmask()]
        for token_id in draft:
            self._matcher.consume_token(token_id)
            bitmasks.append(self._matcher.compute_bitmask())
        if self._matcher.is_error():
            raise UserError(f"Request.pattern cannot be applied: {self._matcher.get_error()}")
        if draft:
            self._matcher.rollback(len(draft))
        return bitmasks


class RegexCompiler:
    def __init__(self, chat: ChatTokenizer, vocabulary_size: int) -> None:
        self._chat, self._vocabulary_size = chat, vocabulary_size
        self._last_compiled: tuple[str, LLMatcher] | None = None

    @cached_property
    def _tokenizer(self) -> LLTokenizer:
        return llguidance.hf.from_tokenizer(
            self._chat.tokenizer, n_vocab=self._vocabulary_size, eos_token=self._chat.eos_token_id
        )

    def create_processor(self, pattern: str) -> RegexLogitsProcessor:
        """Consecutive calls with one `pattern`, such as a group's, compile it once."""
        if self._last_compiled is None or self._last_compiled[0] != pattern:
            grammar = LLMatcher.grammar_from_regex(pattern)
            matcher = LLMatcher(self._tokenizer, grammar, log_level=0, limits=PARSER_LIMITS)
            self._last_compiled = pattern, matcher
        return RegexLogitsProcessor(self._last_compiled[1].deep_copy())


def apply_bitmasks(logits: Tensor, rows: list[int], bitmasks: list[bytes]) -> None:
    """In each of `rows`, set the logits of the tokens that its bitmask excludes to -inf."""
    packed = torch.frombuffer(bytearray().join(bitmasks), dtype=torch.uint8).to(logits.device)
    bits = 1 << torch.arange(8, dtype=torch.uint8, device=logits.device)
    is_excluded = ((packed[:, None] & bits) == 0).view(len(rows), -1)[:, : logits.shape[1]]
    logits[rows] = logits[rows].masked_fill_(is_excluded, -torch.inf)
