"""Drafts the next tokens of a sequence by suffix match, without a draft model.

A token is predicted from two sources: n-gram counts over the earlier completions, and the longest
suffix that also occurs earlier in the sequence or its prompt. Token lists are held as strings of
one character a token, so that `str.rfind` does the search. Drafts affect only speed: the sampler
keeps a drafted token only if it samples the same one.
"""

from collections import defaultdict
from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import NamedTuple

from components.generators.engine.sequence import Sequence

CONTEXT_LENGTHS = (1, 2, 3, 5, 8)
MAX_DRAFT_LENGTH = 12
MAX_CONTEXT_COUNT = 300_000  # about 100 MB; the counts restart beyond it
MAX_PASS_ROWS = 512  # drafts never make a pass larger, which bounds the memory of its logits
MAX_TRIAL_COUNT = 200  # older outcomes are discounted, so that the rates follow a changing policy


@dataclass
class AcceptanceRate:
    """How often predictions of one kind were correct. It starts from one success in three."""

    success_count: float = 1
    trial_count: float = 3

    def record_outcome(self, is_correct: bool) -> None:
        if self.trial_count >= MAX_TRIAL_COUNT:
            self.success_count, self.trial_count = self.success_count / 2, self.trial_count / 2
        self.trial_count += 1
        if is_correct:
            self.success_count += 1


class Prediction(NamedTuple):
    probability: float
    token: str
    rate: AcceptanceRate


@dataclass
class DraftState:
    text: str  # the prompt and the completion
    # For each drafted position, the competing predictions, the most probable first.
    predictions: list[list[Prediction]] = field(default_factory=list)


class Drafter:
    def __init__(self) -> None:
        self._next_token_counts: dict[str, dict[str, int]] = {}
        self._rates: defaultdict[Hashable, AcceptanceRate] = defaultdict(AcceptanceRate)
        self._states: dict[Sequence, DraftState] = {}

    def assign_drafts(self, sequences: list[Sequence], pass_cost: float) -> None:
        """Set each sequence's `draft` so that the expected tokens per unit of time are highest.

        A pass is modelled as taking `pass_cost` plus 1 for each row. A drafted token is one more
        row, so it is used only if its probability exceeds the tokens that the pass gives per row.
        """
        token_count, cost = float(len(sequences)), pass_cost + len(sequences)
        candidates = [
            (probability, sequence, token_id)
            for sequence in sequences
            for probability, token_id in self._predict_tokens(sequence, token_count / cost)
        ]
        # The sort is stable and probabilities never rise within a draft, so its order is kept.
        candidates.sort(key=lambda candidate: -candidate[0])
        for probability, sequence, token_id in candidates[: max(0, MAX_PASS_ROWS - len(sequences))]:
            if probability <= token_count / cost:
                break
            sequence.draft.append(token_id)
            token_count, cost = token_count + probability, cost + 1

    def record_tokens(self, sequence: Sequence) -> None:
        """Update the counts and the acceptance rates with the tokens that `sequence` gained."""
        prompt = sequence.group.prompt
        if sequence not in self._states:
            self._states[sequence] = DraftState(_encode_tokens(prompt))
        state = self._states[sequence]
        new_tokens = _encode_tokens(sequence.token_ids[len(state.text) - len(prompt) :])
        for token, predictions in zip(new_tokens, state.predictions, strict=False):
            for prediction in predictions:
                prediction.rate.record_outcome(prediction.token == token)
            if predictions[0].token != token:
                break
        if len(self._next_token_counts) > MAX_CONTEXT_COUNT:
            self._next_token_counts.clear()
        for token in new_tokens:
            for length in CONTEXT_LENGTHS:
                counts = self._next_token_counts.setdefault(state.text[-length:], {})
                counts[token] = counts.get(token, 0) + 1
            state.text += token
        if sequence.is_finished:
            del self._states[sequence]

    def discard_sequences(self) -> None:
        self._states.clear()

    def _predict_tokens(self, sequence: Sequence, threshold: float) -> list[tuple[float, int]]:
        """Return draft tokens, each with the probability (above `threshold`) that it is kept."""
        state, processor = self._states[sequence], sequence.logits_processor
        forced_ids = processor.get_forced_tokens() if processor else []
        draft = [(1.0, token_id) for token_id in forced_ids]
        state.predictions = [[Prediction(1, chr(i), self._rates["forced"])] for i in forced_ids]
        text, probability = state.text + _encode_tokens(forced_ids), 1.0
        while len(draft) < MAX_DRAFT_LENGTH and (predictions := self._predict_token(text)):
            state.predictions.append(predictions)
            best = predictions[0]
            probability *= best.probability
            if probability <= threshold or ord(best.token) in sequence.eos_token_ids:
                break
            draft.append((probability, ord(best.token)))
            text += best.token
        if processor and draft:
            del draft[processor.count_valid_tokens([token_id for _, token_id in draft]) :]
        return draft[: sequence.remaining_count - 1]

    def _predict_token(self, text: str) -> list[Prediction]:
        """Return each source's prediction, rated by the outcomes of earlier ones of its kind."""
        kinds: dict[str, tuple[object, ...]] = {}
        for length in reversed(CONTEXT_LENGTHS):
            if counts := self._next_token_counts.get(text[-length:]):
                token = max(counts, key=counts.__getitem__)
                confidence = int(5 * counts[token] / (sum(counts.values()) + 0.7))
                kinds[token] = ("counts", min(length, 5), confidence)
                break
        match_length, next_index = _find_suffix_match(text)
        if match_length:
            token = text[next_index]
            kinds[token] = (
                (*kinds[token], "suffix")
                if token in kinds
                else ("suffix", match_length, bool(kinds))
            )
        predictions = []
        for token, kind in kinds.items():
            rate = self._rates[kind]
            predictions.append(Prediction(rate.success_count / rate.trial_count, token, rate))
        return sorted(predictions, reverse=True)


def _encode_tokens(token_ids: list[int]) -> str:
    return "".join(map(chr, token_ids))


def _find_suffix_match(text: str) -> tuple[int, int]:
    """Return the length of the longest repeated suffix, and the index after its last occurrence."""
    match_length, end = 0, len(text) - 1
    for length in CONTEXT_LENGTHS:
        if (start := text.rfind(text[-length:], 0, end)) < 0:
            break
        match_length, end = length, start + length
    return match_length, end
