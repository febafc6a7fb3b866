"""A causal language model checkpoint, with the weights and adapters that training added to it."""

import json
import logging
import os
import subprocess
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path
from typing import Any, Literal

from components.contract import Unkeyed, UserError
from components.models.chat import ChatTokenizer
from components.models.pretrained import Pretrained, is_weights_file
from components.utils.integrity import find_truncated_file
from components.utils.stage_record import (
    CURVES_FILE,
    RECORD_FILE,
    is_store_entry,
    read_verified_record,
)
from components.utils.trained_weights import (
    ADAPTERS_DIRECTORY,
    WEIGHTS_DIRECTORY,
    find_missing_weights,
    find_weights_directory,
    has_trained_weights,
    list_adapter_directories,
)

logger = logging.getLogger(__name__)


@dataclass(kw_only=True)
class CausalLm(Pretrained):
    dtype: Literal["auto", "float32", "bfloat16"] = "auto"
    chat_options: dict[str, Any] = field(default_factory=dict)  # for the chat template
    trained: Path | None = None  # a training stage's directory, applied on top of the checkpoint
    share_prompts: Unkeyed[bool] = True

    def __post_init__(self) -> None:
        super().__post_init__()
        self._is_pinned = False
        if self.trained and not has_trained_weights(self.trained):
            if is_store_entry(self.trained):
                read_verified_record(self.trained, compare_digests=False)
            raise UserError(
                f"{self.trained} holds no trained weights: it has no {ADAPTERS_DIRECTORY}/ or "
                f"{WEIGHTS_DIRECTORY}/. Set `trained` to the directory that a training run printed."
            )

    def pin(self) -> bool:
        """Resolve the revision and dtype, and verify `trained`. Return whether the key changes."""
        if self._is_pinned:
            return False
        previous = self.fingerprint()
        is_new_revision = super().pin()
        if self.trained:
            self._verify_trained_weights(self.trained)
        self._is_pinned = True
        return is_new_revision or self.fingerprint() != previous

    def fingerprint(self) -> dict[str, object]:
        """Key `dtype=auto` as `bfloat16` where it resolves to that. Otherwise it means fp32."""
        values = super().fingerprint()
        if self.dtype == "auto" and self.device.startswith(("auto", "cuda")):
            # A dry run must not import torch, so until `pin` the driver's answer is used.
            is_bf16 = self._get_dtype_name() == "bfloat16" if self._is_pinned else _has_bf16_gpu()
            if is_bf16:
                values["dtype"] = "bfloat16"
        return values

    def _verify_trained_weights(self, trained: Path) -> None:
        """Raise UserError if `trained` is corrupt, or was trained on another base model."""
        if not is_store_entry(trained):  # weights that were copied out of a store
            if truncated := find_truncated_file(trained, CURVES_FILE):
                raise UserError(f"{truncated} is truncated. Copy the trained weights again.")
            if missing := find_missing_weights(trained):
                raise UserError(f"{trained / missing} is missing. Copy the trained weights again.")
            logger.warning(
                "%s has no %s, so it is unchecked whether its base model is %s",
                trained,
                RECORD_FILE,
                self.name,
            )
            return
        metadata = read_verified_record(trained).facts
        if metadata.get("revision") in (None, self.resolve_revision()):  # None: a user's own stage
            return
        # A copy of the base has another revision and the same files.
        digests = json.loads(metadata.get("base_files", "{}"))
        if find_weights_directory(trained):  # these replace the base's weights
            digests = {name: d for name, d in digests.items() if not is_weights_file(name)}
        if not digests or not self.has_files(digests):
            raise UserError(
                f"{trained} was trained on {metadata['model']} at revision {metadata['revision']}, "
                f"but the base model is now {self.name} at revision {self.resolve_revision()}, "
                "whose files differ. Use the original base model, or train again."
            )

    @cached_property
    def chat(self) -> ChatTokenizer:
        return ChatTokenizer(self.load_tokenizer(), self.chat_options)

    def get_metadata(self) -> dict[str, str]:
        return {
            "model": self.name,
            "revision": str(self.resolve_revision()),
            "chat_options": json.dumps(self.chat_options),
            "device": str(self.resolve_device()),
            "dtype": self._get_dtype_name(),
        }

    def get_training_metadata(self) -> dict[str, str]:
        """Return what a training stage records, so that its base model can be verified later."""
        metadata = self.get_metadata() | {"base_files": json.dumps(self.compute_file_digests())}
        if Path(self.name).is_dir():  # `name` may be relative to this working directory
            metadata["base_directory"] = str(Path(self.name).absolute())
        return metadata

    def _get_dtype_name(self) -> str:
        return str(self.resolve_dtype()).removeprefix("torch.")

    def resolve_dtype(self) -> Any:
        """Return `dtype` as a torch dtype. `auto` is bf16 on a CUDA GPU that has it, else fp32."""
        import torch

        if self.dtype != "auto":
            return getattr(torch, self.dtype)
        on_gpu = self.resolve_device().type == "cuda"
        has_bf16 = on_gpu and torch.cuda.is_bf16_supported(including_emulation=False)
        return torch.bfloat16 if has_bf16 else torch.float32

    def _load_decoder_config(self) -> Any:
        """transformers would load an encoder such as BERT as a causal model, with a random head."""
        from transformers import AutoConfig
        from transformers.models.auto.modeling_auto import MODEL_FOR_MASKED_LM_MAPPING_NAMES

        config = self.load_pretrained(AutoConfig)
        is_encoder = config.model_type in MODEL_FOR_MASKED_LM_MAPPING_NAMES
        if is_encoder and not getattr(config, "is_decoder", False):
            raise UserError(
                f"{self.name} is an encoder (model_type={config.model_type}), which cannot "
                "generate text. Set model.name to a causal language model."
            )
        return config

    def build_meta_model(self) -> Any:
        """Return the architecture on the meta device, without loading or allocating weights."""
        import torch
        from transformers import AutoModelForCausalLM

        config = self._load_decoder_config()
        with torch.device("meta"):
            return AutoModelForCausalLM.from_config(config)

    def load_causal_lm(self, for_training: bool) -> Any:
        """Load the base or fully trained weights, then apply each adapter in training order."""
        import torch
        from transformers import AutoModelForCausalLM

        from components.models.prefix_tree import PREFIX_ATTENTION, find_sharing_obstacle

        self._load_decoder_config()
        dtype = self.resolve_dtype()
        model = self.load_model(
            AutoModelForCausalLM,
            for_training,
            directory=find_weights_directory(self.trained),
            dtype=dtype,
        )
        self._reset_generation_config(model)
        if self.share_prompts:
            if reason := find_sharing_obstacle(model):
                logger.info(
                    "Prompts are not shared (%s): using transformers' and TRL's own path", reason
                )
            else:
                model.set_attn_implementation(PREFIX_ATTENTION)
        adapter_directories = list_adapter_directories(self.trained)
        for directory in adapter_directories:
            model = self._load_adapter(model, directory)
            # SFT is always merged, so the model that is evaluated is the one GRPO starts from.
            # GRPO's updates are small enough for a merge in bf16 to round them away.
            is_final_grpo = directory == adapter_directories[-1] and directory.name.endswith("grpo")
            if for_training or not is_final_grpo or dtype == torch.float32:
                model = model.merge_and_unload()
        return model

    def _load_adapter(self, model: Any, directory: Path) -> Any:
        import torch
        from peft import PeftModel

        try:
            return PeftModel.from_pretrained(model, directory)
        except torch.OutOfMemoryError:
            raise
        except (RuntimeError, ValueError) as error:
            raise UserError(
                f"The adapter {directory} cannot be applied to {self.name} "
                f"({' '.join(str(error).split())[:200]}). Set model.name to its base model."
            ) from None

    def _reset_generation_config(self, model: Any) -> None:
        """Keep only the EOS token ids, so that the checkpoint's sampling defaults never apply."""
        from transformers import GenerationConfig

        declared = model.generation_config.eos_token_id or []
        eos_token_ids = {
            self.chat.eos_token_id,
            *([declared] if isinstance(declared, int) else declared),
        }
        model.generation_config = GenerationConfig(
            eos_token_id=sorted(eos_token_ids), pad_token_id=self.chat.eos_token_id
        )


@cache
def _has_bf16_gpu() -> bool:
    """Return whether NVIDIA's driver reports a visible GPU of compute capability 8 or higher."""
    if os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1"):
        return False
    command = ["nvidia-smi", "--query-gpu=compute_cap", "--format=csv,noheader"]
    try:
        return float(subprocess.run(command, capture_output=True, text=True).stdout.split()[0]) >= 8
    except (OSError, IndexError, ValueError):
        return False


def require_context_length(model: Any, token_count: int) -> None:
    context_length = getattr(model.config, "max_position_embeddings", token_count)
    if token_count > context_length:
        raise UserError(
            f"Prompt length + max_new_tokens ({token_count}) exceeds max_position_embeddings "
            f"({context_length}). Lower template.max_prompt_tokens or max_new_tokens."
        )
