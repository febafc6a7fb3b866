"""Validates Trainer's checkpoints, and copies the final weights to a stage's output directory."""

import json
import logging
import math
import shutil
from pathlib import Path
from typing import Any

import torch
from huggingface_hub import save_torch_state_dict
from safetensors import safe_open
from transformers.trainer_utils import get_last_checkpoint

from components.utils.integrity import find_truncated_file
from components.utils.trained_weights import (
    ADAPTERS_DIRECTORY,
    WEIGHTS_DIRECTORY,
    find_weights_directory,
    list_adapter_directories,
)

logger = logging.getLogger(__name__)

STATE_FILE = "trainer_state.json"
FSDP_WEIGHTS_FILE = "pytorch_model_fsdp.bin"
# A larger weight means divergence. Adapters start below 1, and pretrained weights reach hundreds.
MAX_MAGNITUDES = {ADAPTERS_DIRECTORY: 1e2, WEIGHTS_DIRECTORY: 1e5}
REQUIRED_PATTERNS = (STATE_FILE, "optimizer*", "scheduler.pt", "rng_state*", "*model*.[sb]*")
TRAINER_FILES = shutil.ignore_patterns(STATE_FILE, "*.pt", "*.pth", "*.bin", "README.md", "*_fsdp*")


def read_trainer_state(checkpoint: Path) -> dict[str, Any]:
    return json.loads((checkpoint / STATE_FILE).read_bytes())


def find_last_checkpoint(directory: str | Path) -> Path | None:
    checkpoint = get_last_checkpoint(directory)
    return Path(checkpoint) if checkpoint else None


def remove_corrupt_checkpoints(directory: Path) -> None:
    for checkpoint in directory.glob("checkpoint-*"):
        missing = [pattern for pattern in REQUIRED_PATTERNS if not any(checkpoint.glob(pattern))]
        truncated = find_truncated_file(checkpoint)
        if missing or truncated:
            reason = f"{truncated.name} is truncated" if truncated else f"{missing[0]} is missing"
            logger.warning("Discarding %s: %s", checkpoint, reason)
            shutil.rmtree(checkpoint)


def select_checkpoint(directory: Path, log_history: list[dict[str, Any]]) -> Path:
    """Return the checkpoint with the lowest validation loss, or without validation the last."""
    losses = {
        directory / f"checkpoint-{entry['step']}": entry.get("eval_loss", math.inf)
        for entry in log_history
    }
    validated = [path for path, loss in losses.items() if loss < math.inf and path.is_dir()]
    if validated:
        return min(validated, key=losses.__getitem__)
    return Path(get_last_checkpoint(directory))


def store_weights(checkpoint: Path, start: Path | None, output_directory: Path, name: str) -> None:
    """Copy the weights of `checkpoint`, and for an adapter also the `start` that it applies to."""
    if (checkpoint / "adapter_config.json").exists():
        adapters_directory = output_directory / ADAPTERS_DIRECTORY
        earlier_adapters = list_adapter_directories(start)
        copies = {adapters_directory / adapter.name: adapter for adapter in earlier_adapters}
        copies[adapters_directory / f"{len(earlier_adapters) + 1}-{name}"] = checkpoint
        if weights_directory := find_weights_directory(start):
            copies[output_directory / WEIGHTS_DIRECTORY] = weights_directory
    else:
        copies = {output_directory / WEIGHTS_DIRECTORY: checkpoint}
    for destination, source in copies.items():
        shutil.copytree(source, destination, ignore=TRAINER_FILES)
        if not any(destination.glob("*.safetensors")):  # see `skip_duplicate_fsdp_weights`
            state_dict = torch.load(source / FSDP_WEIGHTS_FILE, mmap=True, weights_only=True)
            save_torch_state_dict(
                state_dict, destination, shared_tensors_to_discard=["lm_head.weight"]
            )


def skip_duplicate_fsdp_weights(trainer: Any) -> None:
    """Make `trainer` write only FSDP's copy of the weights, which is the one that it resumes from.

    By default each checkpoint holds them again as safetensors: 30 GB more for a 7B model.
    """

    def save_configs(output_dir: str, **_: Any) -> None:
        if trainer.is_world_process_zero():
            for part in (trainer.model.config, trainer.model.generation_config):
                part.save_pretrained(output_dir)
            trainer.processing_class.save_pretrained(output_dir)

    trainer.save_model = save_configs


def compute_max_magnitude(directory: Path) -> float:
    """Return the largest absolute weight under `directory`. NaN counts as infinity."""
    maximum = 0.0
    for path in directory.rglob("*.safetensors"):
        with safe_open(path, framework="pt") as file:
            for tensor in map(file.get_tensor, file.keys()):
                if tensor.is_floating_point() and tensor.numel():
                    magnitude = tensor.abs().max().item()
                    maximum = max(maximum, math.inf if math.isnan(magnitude) else magnitude)
    return maximum


def find_divergence(output_directory: Path) -> str | None:
    """Return the symptom if the weights that `store_weights` wrote have diverged."""
    for name, limit in MAX_MAGNITUDES.items():
        magnitude = compute_max_magnitude(output_directory / name)
        if math.isinf(magnitude):
            return "a weight is not finite"
        if magnitude > limit:
            return f"a weight has the magnitude {magnitude:.3g}, over the limit of {limit:g}"
    return None
