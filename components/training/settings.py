"""The settings that SFT and GRPO have in common."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal

from annotated_types import MinLen

from components.contract import (
    NonNegativeFloat,
    PositiveFloat,
    PositiveInt,
    Stage,
    UnitInterval,
    Unkeyed,
    UserError,
)
from components.generators.local import LocalModel
from components.templates.template import Template
from components.utils.spelling import suggest_name

IGNORE_INDEX = -100  # the label of a token that has no loss

# In these architectures "every linear layer" is exactly these modules, so both share a stage key.
LLAMA_MODULES = ["q_proj", "k_proj", "v_proj", "o_proj", "gate_proj", "up_proj", "down_proj"]
LLAMA_LIKE_MODEL_TYPES = {"llama", "mistral", "qwen2", "qwen3", "gemma", "gemma2", "gemma3_text"}


@dataclass(frozen=True)
class Lora:
    version = 1

    r: PositiveInt
    alpha: PositiveInt
    dropout: UnitInterval
    # None adapts every linear layer except the output head.
    modules: Annotated[list[str], MinLen(1)] | None = None

    def fingerprint(self) -> dict[str, object]:
        return {"modules": self.modules or LLAMA_MODULES}  # see `Training.fingerprint`

    def require_modules(self, model: Any) -> None:
        """Raise UserError if a name in `modules` matches no module of `model`."""
        paths = [path for path, module in model.named_modules() if hasattr(module, "weight")]
        for name in self.modules or ():
            if not any(f".{path}".endswith(f".{name}") for path in paths):
                candidates = dict.fromkeys(path.rpartition(".")[2] for path in paths)
                raise UserError(
                    f"lora.modules has '{name}', which matches no module of this "
                    f"{model.config.model_type} model. {suggest_name(name, candidates)} "
                    "Set lora.modules=null to adapt every linear layer."
                )


@dataclass(kw_only=True)
class Training(Stage):
    distributed = True

    model: LocalModel
    template: Template
    seed: int
    lora: Lora | None  # None is full fine-tuning
    epochs: PositiveFloat
    max_steps: PositiveInt | None  # overrides `epochs`
    batch_size: PositiveInt  # sequences per optimizer step, over all devices
    learning_rate: PositiveFloat
    schedule: Literal["cosine", "linear", "constant_with_warmup"]
    warmup: UnitInterval
    weight_decay: NonNegativeFloat
    max_grad_norm: NonNegativeFloat
    micro_batch: Unkeyed[PositiveInt]  # the maximum sequences per forward pass on one device
    activation_checkpointing: Unkeyed[bool | Literal["auto"]]
    checkpoint_every: Unkeyed[PositiveInt]
    freeze_embeddings: Unkeyed[bool] = False  # keyed by `fingerprint`, where it has an effect

    def fingerprint(self) -> dict[str, object]:
        if self.lora is None:
            return {"freeze_embeddings": True} if self.freeze_embeddings else {}
        model_type = self.model.read_model_type()  # None until the model is downloaded
        if self.lora.modules is None and model_type and model_type not in LLAMA_LIKE_MODEL_TYPES:
            return {"lora_modules": "all-linear"}
        return {}

    def preflight(self) -> None:
        if self.lora and self.lora.modules:
            self.lora.require_modules(self.model.build_meta_model())

    def check_processes(self, process_count: int) -> None:
        if self.batch_size % process_count:
            raise UserError(
                f"batch_size={self.batch_size} does not divide among {process_count} processes. "
                f"Use a multiple of {process_count}."
            )

    def get_accumulation_config(self, process_count: int) -> tuple[int, int]:
        """Return the micro-batch size and the gradient accumulation steps of each process."""
        rank_batch_size = self.batch_size // process_count
        sizes = range(1, min(self.micro_batch, rank_batch_size) + 1)
        micro_batch_size = max(size for size in sizes if rank_batch_size % size == 0)
        return micro_batch_size, rank_batch_size // micro_batch_size
