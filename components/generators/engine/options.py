"""Settings of the in-process sampler. They change speed and memory use, not what is sampled."""

from dataclasses import dataclass
from typing import Literal

DecodeMode = Literal["auto", "eager", "cuda_graphs"]


@dataclass(frozen=True)
class SamplerOptions:
    """See `LocalModel`, whose fields of the same names these are."""

    decode: DecodeMode = "auto"
    speculation: bool = True
    batch_size: int | None = None
    batch_tokens: int | None = None
