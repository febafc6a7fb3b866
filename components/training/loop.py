"""Configures a trainer, runs it from its last valid checkpoint, and stores the weights."""

import logging
from typing import Any

import torch
from accelerate import PartialState
from peft import LoraConfig, get_peft_model
from transformers import PrinterCallback, Trainer, set_seed

from components.contract import UserError, Workspace
from components.generators.local import LocalModel
from components.models.causal_lm import require_context_length
from components.training import checkpoints
from components.training.callbacks import DivergenceCallback, MetricsCallback, SkipWarmupCallback
from components.training.settings import Training

logger = logging.getLogger(__name__)


def load_trainable_model(settings: Training, policy: LocalModel, max_length: int) -> Any:
    """Load `policy` for sequences of up to `max_length` tokens. Trainable weights are fp32."""
    model = policy.load_causal_lm(for_training=True)
    require_context_length(model, max_length)
    if (lora := settings.lora) is None:
        model.float().requires_grad_()  # bf16 would round small updates to zero
        if settings.freeze_embeddings:
            model.get_input_embeddings().requires_grad_(False)
            model.get_output_embeddings().requires_grad_(False)
        return model
    lora.require_modules(model)
    config = LoraConfig(
        task_type="CAUSAL_LM",
        r=lora.r,
        lora_alpha=lora.alpha,
        lora_dropout=lora.dropout,
        target_modules=lora.modules or "all-linear",
    )
    set_seed(settings.seed)
    try:
        return get_peft_model(model, config)
    except ValueError as error:
        raise UserError(
            f"lora.modules={lora.modules} cannot adapt {policy.name}: {error}"
        ) from None


def build_trainer_arguments(settings: Training, workspace: Workspace) -> dict[str, Any]:
    on_cpu = settings.model.resolve_device().type == "cpu"
    process_count = PartialState(cpu=on_cpu).num_processes
    micro_batch_size, accumulation_steps = settings.get_accumulation_config(process_count)
    return {
        "output_dir": str(workspace.checkpoint_directory),
        "seed": settings.seed,
        "num_train_epochs": settings.epochs,
        "max_steps": settings.max_steps or -1,
        "per_device_train_batch_size": micro_batch_size,
        "per_device_eval_batch_size": micro_batch_size,
        "gradient_accumulation_steps": accumulation_steps,
        "learning_rate": settings.learning_rate,
        "lr_scheduler_type": settings.schedule,
        "warmup_steps": min(settings.warmup, 0.999),  # a value below 1 is read as a fraction
        "weight_decay": settings.weight_decay,
        "max_grad_norm": settings.max_grad_norm,
        "use_cpu": on_cpu,
        "bf16": settings.model.resolve_dtype() == torch.bfloat16,
        "activation_checkpointing": bool(settings.activation_checkpointing),
        "ddp_find_unused_parameters": False,
        "dataloader_pin_memory": False,
        "save_steps": settings.checkpoint_every,
        "save_total_limit": 2,
        "logging_steps": 1,
        "logging_nan_inf_filter": False,  # the filter would log a NaN loss as 0
        "disable_tqdm": True,
        "report_to": "none",
    }


def use_one_device(arguments: Any) -> Any:
    """Without a launcher, Trainer uses all GPUs through DataParallel, which TRL rejects."""
    arguments._n_gpu = min(arguments.n_gpu, 1)
    return arguments


def save_reference_model(model: Any, workspace: Workspace) -> None:
    """Without an adapter, TRL loads its KL reference by name, which would be the base model."""
    directory = workspace.checkpoint_directory / "reference"
    if PartialState().is_main_process:
        model.save_pretrained(directory)
    PartialState().wait_for_everyone()
    model.config._name_or_path = str(directory)


def run_training(
    trainer: Trainer, policy: LocalModel, workspace: Workspace, stage_name: str
) -> list[dict[str, float]]:
    """Train, write the weights to `workspace.output_directory`, and return the log history."""
    directory = workspace.checkpoint_directory
    is_main_rank = trainer.is_world_process_zero()
    divergence = DivergenceCallback(stage_name)
    trainer.remove_callback(PrinterCallback)
    trainer.add_callback(SkipWarmupCallback())
    if is_main_rank:
        trainer.add_callback(MetricsCallback(workspace))
        directory.mkdir(exist_ok=True)
        checkpoints.remove_corrupt_checkpoints(directory)
    trainer.add_callback(divergence)  # after MetricsCallback, so that the curve shows the failure
    if trainer.is_fsdp_enabled and not hasattr(trainer.model, "peft_config"):
        checkpoints.skip_duplicate_fsdp_weights(trainer)
    trainer.accelerator.wait_for_everyone()
    with divergence.report_sampling_errors(trainer):
        _resume_training(trainer)
    trainer.accelerator.wait_for_everyone()
    if not is_main_rank:
        return []
    last_checkpoint = checkpoints.find_last_checkpoint(directory)
    assert last_checkpoint is not None, "Trainer saves a checkpoint at its last step"
    state = checkpoints.read_trainer_state(last_checkpoint)
    checkpoint = checkpoints.select_checkpoint(directory, state["log_history"])
    checkpoints.store_weights(checkpoint, policy.trained, workspace.output_directory, stage_name)
    # No loss is computed after the last optimizer step, so its result is checked here.
    if symptom := checkpoints.find_divergence(workspace.output_directory):
        raise divergence.build_error(trainer.args, state["global_step"], symptom)
    workspace.metadata |= policy.get_training_metadata()
    return state["log_history"]


def _resume_training(trainer: Trainer) -> None:
    checkpoint = checkpoints.find_last_checkpoint(trainer.args.output_dir)
    if checkpoint is None:
        trainer.train()
        return
    state = checkpoints.read_trainer_state(checkpoint)
    logger.info("Resuming from step %d", state["global_step"])
    if state["global_step"] < state["max_steps"]:
        trainer.train(resume_from_checkpoint=str(checkpoint))
