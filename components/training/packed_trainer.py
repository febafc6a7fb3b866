"""The base of both trainers: passes over a prefix tree, which are split if memory runs out."""

import logging
from typing import Any

import torch
from torch import Tensor
from transformers import Trainer

from components.generators.engine.options import DecodeMode
from components.models.prefix_tree import PrefixTreeLayout, uses_prefix_attention
from components.training.activation_memory import CheckpointPlanner
from components.training.fused_lora import fuse_layers
from components.training.kernel_selection import select_training_kernels

logger = logging.getLogger(__name__)


class MicroBatch(dict[str, Any]):
    """Inputs that are already prepared: some rows of a pass."""


class PackedTrainer(Trainer):
    """After a pass runs out of memory, its step is repeated in smaller passes, as are later steps.

    With several processes it is not, because each must make the same number of passes.
    """

    row_key: str  # an input that has one entry for each row

    def __init__(
        self, auto_checkpointing: bool = False, decode: DecodeMode = "auto", **arguments: Any
    ) -> None:
        super().__init__(**arguments)
        # FSDP gathers weights inside its own calls, which the sampler would bypass.
        self.packs: bool = uses_prefix_attention(self.model) and not self.is_fsdp_enabled
        self.compute_dtype = torch.bfloat16 if self.args.bf16 else self.model.dtype
        self._checkpoint_planner = None
        if self.packs:
            self._kernels = select_training_kernels(self.model, self.compute_dtype, decode)
            self.prepare_packed_model(self.model)
            if auto_checkpointing:
                self._checkpoint_planner = CheckpointPlanner(self.model, self.compute_dtype)
        self._max_rows: int | None = None
        self._current_step = -1
        self._step_inputs: list[dict[str, Any]] = []  # of the passes of `_current_step`

    def prepare_packed_model(self, model: Any) -> None:
        """Make `model` accept the result of `pack_inputs`."""
        model.get_decoder().register_forward_hook(_select_scored_states, with_kwargs=True)
        fuse_layers(model, self._kernels.use_fused_norm)

    def select_rows(self, inputs: dict[str, Any], rows: slice) -> MicroBatch:
        """Return inputs whose gradient is the contribution of `rows` to that of `inputs`."""
        raise NotImplementedError

    def pack_inputs(self, input_ids: Tensor, mask: Tensor, is_scored: Tensor) -> dict[str, Any]:
        """Return inputs for TRL's fused head, which scores the `is_scored` tokens in row order."""
        row_masks = mask.bool().cpu()
        layout = PrefixTreeLayout(
            [row[m][:-1].tolist() for row, m in zip(input_ids.cpu(), row_masks, strict=True)],
            self._kernels.use_varlen,
        )
        scored_indices = [
            torch.tensor(indices)[row_is_scored[row_mask][1:]]
            for indices, row_is_scored, row_mask in zip(
                layout.token_indices, is_scored.cpu(), row_masks, strict=True
            )
        ]
        if self._checkpoint_planner and torch.is_grad_enabled():
            self._checkpoint_planner.select_layers(layout)
        return {
            **layout.build_inputs(input_ids.device),
            "scored_indices": torch.cat(scored_indices).to(input_ids.device),
            "shift_labels": input_ids[is_scored][None],
        }

    def training_step(self, model: Any, inputs: Any, num_items_in_batch: Any = None) -> Tensor:
        run_pass = super().training_step
        if not self.packs or self.accelerator.num_processes > 1:
            return run_pass(model, inputs, num_items_in_batch)
        if self._current_step != self.state.global_step:
            self._current_step, self._step_inputs = self.state.global_step, []
        self._step_inputs.append(self._prepare_inputs(inputs))
        pending, row_count = self._step_inputs[-1:], len(self._step_inputs[-1][self.row_key])
        while True:
            size = min(self._max_rows or row_count, row_count)
            try:
                for batch in pending:
                    losses = [
                        run_pass(
                            model,
                            self.select_rows(batch, slice(start, start + size)),
                            num_items_in_batch,
                        )
                        for start in range(0, len(batch[self.row_key]), size)
                    ]
                return torch.stack(losses).sum()
            except torch.OutOfMemoryError:
                if not self._reduce_pass_memory(size):
                    raise
            model.zero_grad()  # a failed backward pass has added part of its gradient
            pending = self._step_inputs

    def _reduce_pass_memory(self, row_count: int) -> bool:
        """Return False if a pass of `row_count` rows cannot be made any smaller."""
        if self._checkpoint_planner:
            logger.info("Out of memory; continuing with activation_checkpointing=true")
            self._checkpoint_planner.set_stored_count(0)
            self._checkpoint_planner = None
        elif row_count > 1:
            self._max_rows = row_count // 2
            logger.info("Out of memory; continuing with %d sequences a pass", self._max_rows)
        else:
            return False
        return True


def _select_scored_states(module: Any, args: Any, inputs: dict[str, Any], output: Any) -> None:
    if (indices := inputs.get("scored_indices")) is not None:
        output.last_hidden_state = output.last_hidden_state.index_select(1, indices)
