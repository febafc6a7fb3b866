"""A discriminative process reward model: a token classifier that is read at each step's end."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from components.contract import PositiveInt, Unkeyed, UserError
from components.models.batching import batch_by_length
from components.models.pretrained import Pretrained
from components.search.step_scorer import StepCase, StepScore, StepScorer
from components.templates.tattoo import Tattoo

TOO_LONG = StepScore(None, "the step does not fit the reward model", error_type="too_long")


@dataclass(kw_only=True)
class Prm(Pretrained, StepScorer):
    version = 2

    separator: str = "\n\n"
    positive_label: int = 1
    max_prompt_tokens: PositiveInt = 3072  # for the evidence and the question
    batch_tokens: Unkeyed[PositiveInt] = 8192

    def score_steps(self, cases: Sequence[StepCase]) -> list[StepScore]:
        """Read the logits at each input's last token, so a separator in the text has no effect."""
        import torch

        encoded = [(i, ids) for i, case in enumerate(cases) if (ids := self._encode_case(case))]
        scores = [TOO_LONG] * len(cases)
        for batch in batch_by_length([len(ids) for _, ids in encoded], self.batch_tokens):
            rows = [encoded[position] for position in batch]
            inputs = self._tokenizer.pad(
                {"input_ids": [ids for _, ids in rows]}, return_tensors="pt", padding_side="right"
            )
            with torch.no_grad():
                logits = self._model(**inputs.to(self._model.device)).logits
            for (index, token_ids), row_logits in zip(rows, logits, strict=True):
                probabilities = row_logits[len(token_ids) - 1].softmax(-1)
                scores[index] = StepScore(probabilities[self.positive_label].item())
        return scores

    def release(self) -> None:
        self.__dict__.pop("_model", None)

    def _encode_case(self, case: StepCase) -> list[int] | None:
        """Return the prompt and the latest steps that fit the context, or None if no step does."""
        bos_ids = [i for i in [self._tokenizer.bos_token_id] if i is not None]
        *earlier_steps, window = (self._encode_segment(step.text) for step in case.steps)
        free_tokens = self._model.config.max_position_embeddings - len(bos_ids) - len(window)
        separator_length = len(self._encode_segment(""))
        # The prompt takes at most the space that the scored step leaves.
        prompt_budget = min(self.max_prompt_tokens, free_tokens - separator_length)
        prompt = Tattoo(max_prompt_tokens=prompt_budget).build_prompt(
            case.example,
            lambda messages: len(self._encode_segment(messages[-1]["content"])) - separator_length,
        )
        if prompt is None:
            return None
        prompt_ids = self._encode_segment(prompt.messages[-1]["content"])
        free_tokens -= len(prompt_ids)
        for step_ids in reversed(earlier_steps):
            free_tokens -= len(step_ids)
            if free_tokens < 0:
                break
            window = step_ids + window
        return bos_ids + prompt_ids + window

    def _encode_segment(self, text: str) -> list[int]:
        """Encode `text` and then `separator`, separately so that no token spans the two."""
        return [
            token_id
            for part in (text, self.separator)
            for token_id in self._tokenizer.encode(part, add_special_tokens=False, verbose=False)
        ]

    @cached_property
    def _tokenizer(self) -> Any:
        return self.load_tokenizer(split_special_tokens=True)

    @cached_property
    def _model(self) -> Any:
        import torch
        from transformers import AutoConfig, AutoModelForTokenClassification

        # Any other checkpoint would load too, with a head of random weights.
        architectures = self.load_pretrained(AutoConfig).architectures or []
        if not any(name.endswith("ForTokenClassification") for name in architectures):
            raise UserError(
                f"{self.name} is not a token classifier; its architectures are {architectures}. "
                "Set step_scorer.name to a process reward model."
            )
        return self.load_model(AutoModelForTokenClassification, dtype=torch.float32)
