"""The sampling loop that training, evaluation, judging and search share. See docs/sampler.md."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from random import Random
from typing import Any

import torch
from torch import Tensor

from components.generators.engine.decoder import Decoder, Group
from components.generators.engine.decoder_selection import create_decoder
from components.generators.engine.logits_processors import RegexCompiler, apply_bitmasks
from components.generators.engine.options import SamplerOptions
from components.generators.engine.sequence import Sequence, SequenceGroup
from components.generators.engine.speculation import Drafter
from components.generators.engine.token_sampling import sample_tokens
from components.generators.generator import Completion, SamplingParams
from components.models.chat import ChatTokenizer

logger = logging.getLogger(__name__)


@dataclass
class SamplerStatistics:
    token_count: int = 0
    sequence_pass_count: int = 0  # the passes that each sequence took part in, summed
    draft_count: int = 0  # the drafted tokens that were verified, accepted or not


class Sampler:
    """Keeps its KV pool, CUDA graphs and draft statistics between calls of `sample`."""

    def __init__(
        self,
        model: Any,
        chat: ChatTokenizer,
        options: SamplerOptions,
        dtype: torch.dtype | None = None,
    ) -> None:
        """`dtype` is that of the arithmetic, by default that of the weights of `model`."""
        self.model, self.statistics = model, SamplerStatistics()
        self._chat, self._options, self._dtype = chat, options, dtype or model.dtype
        self._decoder: Decoder | None = None
        self._is_stale = False
        self._drafter = Drafter()
        self._regex_compiler = RegexCompiler(chat, model.config.get_text_config().vocab_size)

    @property
    def memory_bytes(self) -> int:
        """The memory that `release_memory` would free."""
        return self._decoder.memory_bytes if self._decoder else 0

    def invalidate_cache(self) -> None:
        """Call this after the weights of `model` change."""
        self._is_stale = True

    def release_memory(self) -> None:
        """Free the pool, the graphs and any copy of the weights, until the next `sample`."""
        self._decoder = None

    def sample(
        self,
        groups: list[SequenceGroup],
        params: SamplingParams,
        on_finish: Callable[[], object] = lambda: None,
    ) -> list[list[Completion]]:
        """Return a completion for each seed of each group. `on_finish` is called after each."""
        results = [[self._create_sequence(g, seed, params) for seed in g.seeds] for g in groups]
        while pending := [p for group in results if (p := [s for s in group if not s.is_finished])]:
            try:
                with self._prepare_decoder() as decoder:
                    self._run_groups(decoder, pending, on_finish)
            except torch.OutOfMemoryError:
                if not self._halve_batch(pending):
                    raise
                results = [
                    [
                        s if s.is_finished else self._create_sequence(group, seed, params)
                        for s, seed in zip(sequences, group.seeds, strict=True)
                    ]
                    for group, sequences in zip(groups, results, strict=True)
                ]
        return [[sequence.build_completion() for sequence in group] for group in results]

    def _create_sequence(self, group: SequenceGroup, seed: int, params: SamplingParams) -> Sequence:
        eos_token_ids = self.model.generation_config.eos_token_id
        if group.request.pattern:  # its other end tokens may be text that the pattern requires
            eos_token_ids = [self._chat.eos_token_id]
        return Sequence(group, Random(seed), params, self._chat, set(eos_token_ids))

    @contextmanager
    def _prepare_decoder(self) -> Iterator[Decoder]:
        device, was_training = self.model.device, self.model.training
        with (
            torch.inference_mode(),
            torch.autocast(device.type, enabled=False),
            torch.cuda.device(device.index if device.type == "cuda" else -1),
        ):
            try:
                self.model.eval()
                if self._decoder is None:
                    self._decoder = create_decoder(
                        self.model, self._chat, self._dtype, self._options
                    )
                elif self._is_stale:
                    self._decoder.reset()
                self._is_stale = True  # an exception would leave blocks reserved
                yield self._decoder
                self._is_stale = False
            finally:
                self.model.train(was_training)
                self._drafter.discard_sequences()

    def _halve_batch(self, groups: list[Group]) -> bool:
        """Lower the limits after running out of memory. Return False if they cannot be lowered."""
        decoder, self._decoder = self._decoder, None
        if decoder is None or (size := min(decoder.batch_size, sum(map(len, groups))) // 2) == 0:
            return False
        logger.info("Out of memory while sampling; continuing with batch_size=%d", size)
        token_count = max(1, decoder.batch_tokens // 2)
        self._options = replace(self._options, batch_size=size, batch_tokens=token_count)
        return True

    def _run_groups(
        self, decoder: Decoder, groups: list[Group], on_finish: Callable[[], object]
    ) -> None:
        queue, running = decoder.prepare_queue(groups), list[Sequence]()
        pass_cost = decoder.pass_cost if self._options.speculation else None
        while queue or running:
            if queue and (output := decoder.prefill(queue, len(running))):
                sequences, logits = output
                running += sequences
                for sequence in sequences:
                    if pattern := sequence.group.request.pattern:
                        sequence.logits_processor = self._regex_compiler.create_processor(pattern)
            else:
                if pass_cost:
                    self._drafter.assign_drafts(running, pass_cost)
                sequences, logits = decoder.decode(running)
            if sequences:
                self._extend_sequences(sequences, logits)
            for sequence in sequences:
                if pass_cost:
                    self._drafter.record_tokens(sequence)
                if sequence.is_finished:
                    decoder.release_sequence(sequence)
                    sequence.logits_processor = None
                    self.statistics.token_count += len(sequence.token_ids)
                    on_finish()
            running = [sequence for sequence in running if not sequence.is_finished]

    def _extend_sequences(self, sequences: list[Sequence], logits: Tensor) -> None:
        """Sample every row of `logits`, and append the tokens that each sequence accepts."""
        draws, row_ranges, constrained_rows, bitmasks = list[float](), [], list[int](), []
        for sequence in sequences:
            start = len(draws)
            draws += sequence.get_draws()
            row_ranges.append(slice(start, len(draws)))
            if sequence.logits_processor:
                constrained_rows += range(start, len(draws))
                bitmasks += sequence.logits_processor.compute_bitmasks(sequence.draft)
        logits = logits.float()
        if bitmasks:
            apply_bitmasks(logits, constrained_rows, bitmasks)
        device_draws = torch.tensor(draws).to(logits.device, non_blocking=logits.is_cuda)
        sampled = sample_tokens(logits, device_draws, sequences[0].params)
        token_ids, logprobs = (tensor.tolist() for tensor in sampled)
        for sequence, rows in zip(sequences, row_ranges, strict=True):
            sequence.accept_tokens(token_ids[rows], logprobs[rows])
        self.statistics.sequence_pass_count += len(sequences)
        self.statistics.draft_count += len(draws) - len(sequences)
