"""Trainer callbacks that SFT and GRPO share."""

import math
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from transformers import TrainerCallback

from components.contract import UserError, Workspace
from components.training.checkpoints import find_last_checkpoint
from components.utils.progress import create_progress_bar

# Running totals, which a resumed run would get wrong, and TRL's metrics that duplicate others.
EXCLUDED_METRICS = re.compile(
    r"epoch|num_tokens|flos|^train_|^rewards/|^clip_|zero_std|terminated|_per_sec"
)
MULTINOMIAL_NAN_MESSAGE = "probability tensor contains"  # from torch, in TRL's own sampling


class SkipWarmupCallback(TrainerCallback):
    """Warm-up starts at a learning rate of 0, so a run of one step would change no weight."""

    def on_train_begin(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        if state.max_steps == 1:
            for group in kwargs["optimizer"].param_groups:
                group["lr"] = args.learning_rate


class MetricsCallback(TrainerCallback):
    """Shows a progress bar, and passes each step's metrics to `workspace.log`."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    def on_train_begin(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        self._bar = create_progress_bar(state.max_steps, "step", initial=state.global_step)

    def on_log(self, args: Any, state: Any, control: Any, logs: Any = None, **_: Any) -> None:
        metrics = {
            name: value
            for name, value in logs.items()
            if value is not None and not EXCLUDED_METRICS.search(name)
        }
        self._workspace.log(metrics, state.global_step)
        if headline := next((name for name in ("reward", "loss") if name in metrics), None):
            self._bar.set_postfix({headline: f"{metrics[headline]:.3f}"}, refresh=False)
            self._bar.update(state.global_step - self._bar.n)

    def on_train_end(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        self._bar.close()


class DivergenceCallback(TrainerCallback):
    """Stops at the first non-finite loss or gradient norm, before that step is checkpointed.

    Trainer logs every step, and the logged values are equal on all ranks, so all ranks stop.
    """

    def __init__(self, stage_name: str) -> None:
        self._stage_name = stage_name

    def on_log(self, args: Any, state: Any, control: Any, logs: Any = None, **_: Any) -> None:
        for name in ("loss", "grad_norm", "eval_loss"):
            if not math.isfinite(value := logs.get(name, 0)):
                raise self.build_error(args, state.global_step, f"{name} is {value}")

    @contextmanager
    def report_sampling_errors(self, trainer: Any) -> Iterator[None]:
        """GRPO samples before it computes a loss, so its divergence first shows in the logits."""
        try:
            yield
        except (FloatingPointError, RuntimeError) as error:
            if isinstance(error, RuntimeError) and MULTINOMIAL_NAN_MESSAGE not in str(error):
                raise
            step = trainer.state.global_step + 1
            raise self.build_error(trainer.args, step, "the logits are not finite") from None

    def build_error(self, args: Any, step: int, symptom: str) -> UserError:
        message = (
            f"Training diverged at step {step}: {symptom}. No weights were stored. Lower "
            f"{self._stage_name}.learning_rate, which is {args.learning_rate:g}."
        )
        if checkpoint := find_last_checkpoint(args.output_dir):
            message += f" The last checkpoint is {checkpoint}."
        return UserError(message)
