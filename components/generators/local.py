"""A language model in this process: the policy that is trained, or any other generator."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from components.contract import PositiveInt, Unkeyed, UserError
from components.generators.engine.options import DecodeMode, SamplerOptions
from components.generators.generator import Completion, Generator, Request, SamplingParams
from components.models.causal_lm import CausalLm, require_context_length
from components.models.chat import Messages
from components.utils.hashing import derive_seed
from components.utils.progress import create_progress_bar

if TYPE_CHECKING:
    from components.generators.engine.sampler import Sampler


@dataclass(kw_only=True)
class LocalModel(CausalLm, Generator):
    version = 1

    decode: Unkeyed[DecodeMode] = "auto"
    speculation: Unkeyed[bool] = True
    batch_size: Unkeyed[PositiveInt | None] = None  # running sequences; None suits the device
    batch_tokens: Unkeyed[PositiveInt | None] = None  # tokens held; None follows the free memory
    parameters: Unkeyed[float | None] = None  # in billions, for plots

    @property
    def sampler_options(self) -> SamplerOptions:
        return SamplerOptions(self.decode, self.speculation, self.batch_size, self.batch_tokens)

    @cached_property
    def sampler(self) -> "Sampler":
        """The loaded model's sampler, which caches prefixes until `release`."""
        from components.generators.engine.sampler import Sampler

        model = self.load_causal_lm(for_training=False).requires_grad_(False)
        return Sampler(model, self.chat, self.sampler_options)

    def with_checkpoint(self, training_directory: Path | None) -> "LocalModel":
        return replace(self, trained=training_directory) if training_directory else self

    def count_tokens(self, messages: Messages) -> int:
        return len(self.chat.encode_prompt(messages))

    def preflight(self) -> None:
        if self.decode == "cuda_graphs" and (device := self.resolve_device()).type != "cuda":
            raise UserError(
                f"decode=cuda_graphs needs a CUDA device, but the device is {device}. "
                "Use decode=auto."
            )

    def release(self) -> None:
        self.__dict__.pop("sampler", None)

    def generate(
        self, requests: Sequence[Request], sampling: SamplingParams
    ) -> list[list[Completion]]:
        from components.generators.engine.sequence import SequenceGroup

        if not requests:
            return []
        groups = [
            SequenceGroup(
                self.chat.encode_prompt(request.messages)
                + (request.prefix_ids or self.chat.encode_text(request.prefix)),
                [derive_seed(request.seed, index) for index in range(request.samples)],
                request,
            )
            for request in requests
        ]
        max_prompt_length = max(len(group.prompt) for group in groups)
        require_context_length(self.sampler.model, max_prompt_length + sampling.max_new_tokens)
        with create_progress_bar(sum(request.samples for request in requests), "sample") as bar:
            return self.sampler.sample(groups, sampling, on_finish=bar.update)
