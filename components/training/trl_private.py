"""The SFT and GRPO trainers. Every use of TRL's private interface is in this file.

The losses, advantages and optimization are TRL's own. What changes is how the tokens go through
the model: packed in one row, each prompt once, with logits only where there is a loss.
"""

from dataclasses import replace
from itertools import batched, groupby
from typing import Any

import torch
from torch import Tensor
from trl import GRPOTrainer, SFTTrainer
from trl.kernels import chunked_logprob
from trl.trainer.utils import split_tensor_dict

from components.contract import UserError
from components.generators.engine.decoder import DEFAULT_BATCH_SIZE, DEFAULT_BATCH_TOKENS
from components.generators.engine.options import SamplerOptions
from components.generators.engine.sampler import Sampler
from components.generators.engine.sequence import SequenceGroup
from components.generators.generator import SamplingParams
from components.models.chat import ChatTokenizer
from components.models.memory import get_free_memory
from components.training.packed_trainer import MicroBatch, PackedTrainer
from components.training.settings import IGNORE_INDEX
from components.utils.hashing import derive_seed

FLAT_GROUPS = "flat_groups"
CPU_TOKEN_CHUNK_SIZE = 128  # a tile of logits then stays in the cache
# The sampler keeps its CUDA graphs between steps if it holds at most this much of the free memory.
MAX_SAMPLER_FRACTION = 0.15


class TiledLogitsTrainer(PackedTrainer):
    def train(self, *arguments: Any, **options: Any) -> Any:
        """TRL's tile size is a module constant, so it is restored for the rest of the program."""
        original_size = chunked_logprob.TOKEN_CHUNK_SIZE
        if self.packs and self.args.use_cpu:
            chunked_logprob.TOKEN_CHUNK_SIZE = CPU_TOKEN_CHUNK_SIZE
        try:
            return super().train(*arguments, **options)
        finally:
            chunked_logprob.TOKEN_CHUNK_SIZE = original_size


class PackedSftTrainer(TiledLogitsTrainer, SFTTrainer):
    row_key = "input_ids"

    def select_rows(self, inputs: dict[str, Any], rows: slice) -> MicroBatch:
        # The loss is divided by the token count of the whole step, so the parts add up.
        return MicroBatch(
            {name: inputs[name][rows] for name in ("input_ids", "attention_mask", "labels")}
        )

    def compute_loss(self, model: Any, inputs: Any, *arguments: Any, **options: Any) -> Any:
        if self.packs:
            is_scored = inputs["labels"] != IGNORE_INDEX
            inputs = self.pack_inputs(inputs["input_ids"], inputs["attention_mask"], is_scored)
        return super().compute_loss(model, inputs, *arguments, **options)


class SharedPromptGrpoTrainer(TiledLogitsTrainer, GRPOTrainer):
    """A row's `prompt` is its index in `groups`, as text, so that TRL tokenizes nothing.

    Reward functions receive each sample's Completion in `sampled`, unless TRL does the sampling.
    """

    row_key = "advantages"

    def __init__(
        self,
        groups: list[SequenceGroup],
        chat: ChatTokenizer,
        sampler_options: SamplerOptions,
        **arguments: Any,
    ) -> None:
        super().__init__(decode=sampler_options.decode, **arguments)
        self._groups, self._sampler_options = groups, sampler_options
        self._sampler = Sampler(self.model, chat, sampler_options, self.compute_dtype)
        self._pending_inputs: list[dict[str, Any]] = []
        # Set during a gradient pass: the rows that need it, and log-probabilities for the others.
        self._needs_gradient: Tensor | None = None
        self._skipped_logprobs: Tensor | None = None
        if self.packs and self.ref_model is not None:
            self.prepare_packed_model(self.ref_model)
        # vLLM renormalizes over the top candidates, which only TRL's own pass can reproduce.
        self.packs &= not (self.use_vllm and (self.top_k or self.top_p < 1))
        self._has_tools = any(group.request.tool for group in groups)
        if self._has_tools and (self.is_fsdp_enabled or self.use_vllm):
            raise UserError(
                "Tools cannot be called under FSDP or vLLM. Use ddp, and grpo.vllm=null."
            )
        if (self.packs or self._has_tools) and not self.use_vllm:
            self.rollout_func = self._sample_rollouts

    @property
    def sends_only_adapter(self) -> bool:
        return self.use_vllm and self.vllm_generation.lora_sync

    def _tokenize_prompts(self, prompts: list[str]) -> tuple[list[list[int]], None]:
        return [self._groups[int(prompt)].prompt for prompt in prompts], None

    def _sample_rollouts(self, prompts: list[str], trainer: GRPOTrainer) -> dict[str, Any]:
        # A sample's seed depends on its row in the whole step, not on the process that has it.
        rows = enumerate(prompts, start=self.accelerator.process_index * len(prompts))
        groups = [
            replace(
                self._groups[int(prompt)],
                seeds=[derive_seed(self.args.seed, self.state.global_step, r) for r, _ in members],
            )
            for prompt, members in groupby(rows, key=lambda row: row[1])
        ]
        params = SamplingParams(
            self.max_completion_length, self.temperature, self.top_p, self.top_k
        )
        self._sampler.invalidate_cache()
        completions = [c for group in self._sampler.sample(groups, params) for c in group]
        if self._sampler.memory_bytes > MAX_SAMPLER_FRACTION * get_free_memory(self.model.device):
            self._sampler.release_memory()
        rollouts = {
            "prompt_ids": self._tokenize_prompts(prompts)[0],
            "completion_ids": [completion.token_ids for completion in completions],
            "logprobs": None,
            "sampled": completions,
        }
        if self._has_tools:
            return rollouts | {"env_mask": [list(map(int, c.loss_mask or [])) for c in completions]}
        return rollouts

    def _generate_single_turn(self, prompt_ids: list[list[int]], *arguments: Any) -> Any:
        """Bound the batch of TRL's own sampling, which would take all of a process's rows."""
        generate = super()._generate_single_turn
        if self.use_vllm:
            return generate(prompt_ids, *arguments)
        # The size is the same in every process, since FSDP needs equally many calls in each.
        length = max(len(group.prompt) for group in self._groups) + self.max_completion_length
        options = self._sampler_options
        size = min(
            options.batch_size or DEFAULT_BATCH_SIZE,
            max(1, (options.batch_tokens or DEFAULT_BATCH_TOKENS) // length),
        )
        batches = [generate(list(batch), *arguments)[0] for batch in batched(prompt_ids, size)]
        return [token_ids for batch in batches for token_ids in batch], None, None

    def _generate_and_score_completions(self, inputs: Any) -> Any:
        try:
            batch = super()._generate_and_score_completions(inputs)
        except UserError:
            # A judge's outage. This step has no gradient yet, so the previous step can be saved,
            # except with several processes, where the others might never join the save.
            if self.state.global_step and self.accelerator.num_processes == 1:
                self._save_checkpoint(self.model, trial=None)
            raise
        advantages = self.accelerator.gather(batch["advantages"]).view(-1, self.num_generations)
        self._metrics["train"][FLAT_GROUPS].append((advantages == 0).all(1).float().mean().item())
        return batch

    def _prepare_inputs(self, generation_batch: Any) -> Any:
        """TRL shuffles and sorts the rows here, which would separate a group from its prompt."""
        if not self.packs:
            return super()._prepare_inputs(generation_batch)
        if isinstance(generation_batch, MicroBatch):
            return generation_batch
        if not self._pending_inputs:
            batch = self._generate_and_score_completions(generation_batch)
            self._pending_inputs = split_tensor_dict(batch, self.args.steps_per_generation)
        return self._pending_inputs.pop(0)

    def select_rows(self, inputs: dict[str, Any], rows: slice) -> MicroBatch:
        # Every row stays, so that TRL divides the loss as before. The others add nothing to it.
        is_selected = torch.zeros_like(inputs["advantages"], dtype=torch.bool)
        is_selected[rows] = True
        advantages = inputs["advantages"].where(is_selected, 0)
        return MicroBatch(inputs, advantages=advantages, is_selected=is_selected)

    def _compute_loss(self, model: Any, inputs: Any) -> Any:
        """A row with no advantage and no KL term has a gradient of 0, so it needs no pass."""
        self._needs_gradient = (inputs["advantages"] != 0) | bool(self.beta)
        self._needs_gradient &= inputs.get("is_selected", True)
        # At its reference's log-probabilities, a skipped row has a KL term of 0.
        self._skipped_logprobs = inputs.get(
            "ref_per_token_logps", inputs.get("sampling_per_token_logps")
        )
        try:
            return super()._compute_loss(model, inputs)
        finally:
            self._needs_gradient = self._skipped_logprobs = None

    def _get_per_token_logps_and_entropies(
        self,
        model: Any,
        input_ids: Tensor,
        attention_mask: Tensor,
        logits_to_keep: int,
        batch_size: int | None = None,
        compute_entropy: bool = False,
        **options: Any,
    ) -> Any:
        if not self.packs:
            return super()._get_per_token_logps_and_entropies(
                model, input_ids, attention_mask, logits_to_keep, batch_size, compute_entropy,
                **options,
            )  # fmt: skip
        prompt_width, mask = input_ids.shape[1] - logits_to_keep, attention_mask.bool().clone()
        if self._needs_gradient is not None:
            mask &= self._needs_gradient[:, None]
        if is_empty := not mask[:, prompt_width:].any():
            # One token, so that each weight gets its gradient of 0 and each process its pass.
            mask[0, prompt_width - 1 : prompt_width + 1] = True
        is_scored = mask.clone()
        is_scored[:, :prompt_width] = False

        def run_passes(rows: Tensor) -> list[Any]:
            try:
                with self.accelerator.autocast():
                    inputs = self.pack_inputs(input_ids[rows], mask[rows], is_scored[rows])
                    return [model(**inputs, fused_lm_head=True)]
            except torch.OutOfMemoryError:
                if torch.is_grad_enabled() or len(rows) == 1:  # `training_step` splits the former
                    raise
            return [output for half in rows.chunk(2) for output in run_passes(half)]

        rows = mask.any(1).nonzero()[:, 0]
        outputs = [out for part in rows.split(batch_size or len(rows)) for out in run_passes(part)]
        completion_mask = is_scored[:, prompt_width:]
        scored_logprobs = torch.cat([output["log_probs"][0] for output in outputs])
        logprobs = self._skipped_logprobs
        if logprobs is None:
            logprobs = scored_logprobs.new_zeros(completion_mask.shape)
        logprobs = logprobs.masked_scatter(completion_mask, scored_logprobs)
        if not compute_entropy:
            return logprobs, None, None
        # Skipped rows get the mean of the others, so that they do not move the logged entropy.
        entropy = torch.cat([output["entropy"][0] for output in outputs]).detach()
        mean_entropy = entropy.new_tensor(torch.nan) if is_empty else entropy.mean()
        return (
            logprobs,
            mean_entropy.expand_as(logprobs).masked_scatter(completion_mask, entropy),
            None,
        )
