"""`grpo.vllm`: TRL's `vllm_*` arguments without that prefix, typed for the config check."""

from dataclasses import asdict, dataclass
from typing import Any, Literal

from components.contract import PositiveFloat, PositiveInt, UnitInterval, UserError

KEYED_PREFIXES = ("vllm_importance_sampling", "vllm_structured_outputs")


@dataclass(frozen=True)
class VllmSettings:
    """A field that is None takes TRL's default."""

    mode: Literal["colocate", "server"] | None = None
    model_impl: Literal["vllm", "transformers"] | None = None
    enable_sleep_mode: bool | None = None
    structured_outputs_regex: str | None = None
    server_base_url: str | None = None
    server_host: str | None = None
    server_port: PositiveInt | None = None
    server_timeout: PositiveFloat | None = None
    group_port: PositiveInt | None = None
    gpu_memory_utilization: UnitInterval | None = None
    max_model_length: PositiveInt | None = None
    tensor_parallel_size: PositiveInt | None = None
    importance_sampling_correction: bool | None = None
    importance_sampling_mode: (
        Literal["token_truncate", "token_mask", "sequence_truncate", "sequence_mask"] | None
    ) = None
    importance_sampling_clip_max: PositiveFloat | None = None
    importance_sampling_clip_min: PositiveFloat | None = None
    importance_sampling_cap: PositiveFloat | None = None

    def __post_init__(self) -> None:
        if self.mode == "server" and not (self.server_base_url or self.server_port):
            raise UserError(
                "mode=server needs server_base_url or server_port, because TRL's default port "
                "8000 is also the judge's default. Set the address of the policy's server."
            )

    def build_trainer_arguments(self) -> dict[str, Any]:
        return {f"vllm_{name}": value for name, value in asdict(self).items() if value is not None}

    def select_keyed_arguments(self) -> dict[str, Any]:
        """Return the arguments that change the samples or the loss."""
        arguments = self.build_trainer_arguments()
        return {name: value for name, value in arguments.items() if name.startswith(KEYED_PREFIXES)}
