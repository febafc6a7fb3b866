"""The interface of a text generator: its requests, sampling parameters and completions."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, Literal

from annotated_types import Ge, Interval

from components.contract import NonNegativeFloat, PositiveInt, UserError
from components.models.chat import Messages


@dataclass(frozen=True)
class SamplingParams:
    """Every parameter has a value here, so that a checkpoint's sampling defaults never apply."""

    key_name = "Sampling"
    version = 1

    max_new_tokens: PositiveInt
    temperature: NonNegativeFloat = 0.0  # 0 is greedy decoding
    top_p: Annotated[float, Interval(gt=0, le=1)] = 1.0
    top_k: Annotated[int, Ge(0)] = 0  # 0 disables the filter
    stop: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Tool:
    """Runs each time the model generates `trigger`, so the model never writes a tool's result.

    `execute` receives the reply before the trigger. It returns the text to insert after the
    trigger, or None to end the reply.
    """

    trigger: str
    execute: Callable[[str], str | None]


@dataclass(frozen=True)
class Request:
    messages: Messages
    samples: int = 1
    seed: int = 0
    prefix: str = ""  # the start of the reply, which the model continues
    prefix_ids: list[int] | None = None  # the token ids of `prefix`, if this model generated it
    schema: dict[str, Any] | None = None  # a JSON schema that constrains a server's reply
    is_usable: Callable[[str], bool] = bool  # a reply that fails this test is not cached
    pattern: str | None = None  # a regular expression that constrains the reply
    tool: Tool | None = None
    return_token_texts: bool = False
    needs_stop_suffix: bool = False  # True if a stop string must be told from the end of the reply
    # If a server refuses the request for its length or content: True gives the finish reason
    # "refused", and False raises UserError, so that the refusal cannot be scored as a reply.
    allows_refusal: bool = False


@dataclass(frozen=True)
class Completion:
    """One sample. The reply cache stores the fields by position, so add new ones at the end."""

    text: str  # excludes the request's prefix and the stop string
    finish_reason: Literal["stop", "length", "refused"]
    token_ids: list[int] | None = None
    logprobs: list[float] | None = None
    token_texts: list[str] | None = None  # the text of each token in `logprobs`
    loss_mask: list[bool] | None = None  # with a tool: False for each token of a tool result
    # The stop string and the remainder of its last token. Empty if the model ended the reply, and
    # None if the generator cannot tell.
    stop_suffix: str | None = None
    billed_tokens: int = 0  # a server's count of the generated tokens

    @property
    def token_count(self) -> int:
        return self.billed_tokens or len(self.token_ids or [])


class Generator:
    """A subclass defines `name`, `generate` and `count_tokens`."""

    name: str

    def generate(
        self, requests: Sequence[Request], sampling: SamplingParams
    ) -> list[list[Completion]]:
        """Return `request.samples` completions for each of `requests`, in the same order."""
        raise NotImplementedError

    def count_tokens(self, messages: Messages) -> int:
        raise NotImplementedError

    def with_checkpoint(self, training_directory: Path | None) -> "Generator":
        """Return this model with the weights that a training stage stored."""
        if training_directory:
            raise UserError(
                f"Trained weights need a local model, and {self.name} is not one. Use model=local."
            )
        return self

    def check_sampling(self, sampling: SamplingParams, needs_continuation: bool = False) -> None:
        """Raise UserError if `sampling` cannot work. A component calls this in its `preflight`.

        `needs_continuation` is True if requests will have a prefix or a tool.
        """

    def without_cache(self) -> "Generator":
        """Return this generator, set to store no reply on disk."""
        return self

    def release(self) -> None:
        """Free the model's memory until its next use."""

    def get_metadata(self) -> dict[str, str]:
        """Return what a run records about this model."""
        return {"model": self.name}
