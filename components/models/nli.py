"""A natural language inference (NLI) model with batching, a result cache and no truncation."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from components.contract import PositiveInt, Unkeyed, UserError
from components.models.batching import batch_by_length
from components.models.pretrained import Pretrained
from components.utils.progress import create_progress_bar

Pair = tuple[str, str]  # premise and hypothesis

MAX_TOKENS = 512  # what NLI checkpoints are trained on, whatever their tokenizer allows
MIN_PREMISE_TOKENS = 32


class NliResult(NamedTuple):
    """The probabilities of two labels. The remainder is the probability of "neutral"."""

    entailment: float
    contradiction: float


Classifier = Callable[[str, str], NliResult]


@dataclass(kw_only=True)
class NliModel(Pretrained):
    key_name = "Nli"
    version = 1

    batch_tokens: Unkeyed[PositiveInt | None] = None

    def __post_init__(self) -> None:
        super().__post_init__()
        self._cache: dict[Pair, NliResult] = {}

    def score_entailment(self, pairs: Iterable[Pair]) -> dict[Pair, float]:
        """Return each pair's entailment probability, the maximum over a long premise's windows."""
        requested = list(dict.fromkeys(pairs))
        uncached = [pair for pair in requested if pair not in self._cache]
        if uncached:
            self._cache |= self._score_pairs(uncached)
        return {pair: self._cache[pair].entailment for pair in requested}

    def run_batched[T](self, callback: Callable[[Classifier], T]) -> T:
        """Call `callback` repeatedly, scoring the uncached pairs of each pass in one batch.

        An uncached pair counts as entailed until it is scored, so fallback pairs are requested only
        when they are needed. `callback` must have no side effects.
        """
        requested: list[Pair] = []

        def classify(premise: str, hypothesis: str) -> NliResult:
            if (premise, hypothesis) not in self._cache:
                requested.append((premise, hypothesis))
            return self._cache.get((premise, hypothesis), NliResult(1.0, 0.0))

        while True:
            result = callback(classify)
            if not requested:
                return result
            self.score_entailment(requested)
            requested.clear()

    def _score_pairs(self, pairs: list[Pair]) -> dict[Pair, NliResult]:
        windows = [(pair, window) for pair in pairs for window in self._encode_windows(pair)]
        best = dict.fromkeys(pairs, NliResult(0.0, 0.0))
        lengths = [len(window["input_ids"]) for _, window in windows]
        with create_progress_bar(sum(lengths), "token") as progress_bar:
            for batch in batch_by_length(
                lengths, self.batch_tokens or self._get_default_batch_tokens()
            ):
                values = self._compute_probabilities([windows[i][1] for i in batch])
                for i, value in zip(batch, values, strict=True):
                    best[windows[i][0]] = max(best[windows[i][0]], value)
                progress_bar.update(sum(lengths[i] for i in batch))
        return best

    def release(self) -> None:
        self.__dict__.pop("_model", None)

    def _get_default_batch_tokens(self) -> int:
        # On a CPU, larger batches outgrow the allocator's pool and take up to 1.6 times as long.
        return 768 if self.resolve_device().type == "cpu" else 8192

    def _encode_windows(self, pair: Pair) -> list[dict[str, list[int]]]:
        """Split the premise into overlapping windows. A hypothesis that does not fit gets none."""
        tokenizer = self._tokenizer
        limit = min(tokenizer.model_max_length, MAX_TOKENS)
        hypothesis_length = len(tokenizer.encode(pair[1], add_special_tokens=False, verbose=False))
        premise_limit = limit - hypothesis_length - tokenizer.num_special_tokens_to_add(pair=True)
        if premise_limit < MIN_PREMISE_TOKENS or hypothesis_length == 0:
            return []
        encoded = tokenizer(
            *pair,
            truncation="only_first",
            max_length=limit,
            stride=premise_limit // 3,
            return_overflowing_tokens=True,
        )
        names = [name for name in tokenizer.model_input_names if name in encoded]
        return [{n: encoded[n][i] for n in names} for i in range(len(encoded["input_ids"]))]

    def _compute_probabilities(self, windows: list[dict[str, list[int]]]) -> list[NliResult]:
        import torch

        model, labels = self._model
        batch = self._tokenizer.pad(windows, return_tensors="pt").to(model.device)
        with torch.no_grad():
            rows = model(**batch).logits.softmax(-1).tolist()
        # A two-label checkpoint has no "contradiction".
        by_label = (dict(zip(labels, row, strict=True)) for row in rows)
        return [NliResult(row["entailment"], row.get("contradiction", 0.0)) for row in by_label]

    @cached_property
    def _tokenizer(self) -> Any:
        return self.load_tokenizer(split_special_tokens=True)

    @cached_property
    def _model(self) -> tuple[Any, list[str]]:
        import torch
        from transformers import AutoModelForSequenceClassification

        model = self.load_model(AutoModelForSequenceClassification, dtype=torch.float32)
        labels = [label.lower() for _, label in sorted(model.config.id2label.items())]
        if "entailment" not in labels:
            raise UserError(
                f"{self.name} has no label 'entailment' (it has {', '.join(labels)}). "
                "Set nli.name to an NLI checkpoint."
            )
        return model, labels
