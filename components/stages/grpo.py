"""GRPO on the weighted reward, from the base model or from an earlier training stage."""

import logging
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated, Any, Literal

from annotated_types import Ge, Interval

from components.contract import (
    Metrics,
    NonNegativeFloat,
    PositiveFloat,
    PositiveInt,
    Unkeyed,
    UserError,
    Workspace,
)
from components.generators.local import LocalModel
from components.records import Example, get_item_index
from components.scorers.reward import Reward
from components.templates.template import Prompt
from components.training.settings import Training
from components.training.vllm_settings import VllmSettings

logger = logging.getLogger(__name__)


@dataclass(kw_only=True)
class Grpo(Training):
    version = 1

    reward: Reward
    group_size: Annotated[int, Ge(2)]
    max_new_tokens: PositiveInt
    temperature: PositiveFloat
    top_p: Annotated[float, Interval(gt=0, le=1)]
    top_k: Annotated[int, Ge(0)]
    loss_type: Literal["grpo", "dapo", "dr_grpo"]  # the losses independent of micro_batch
    kl: NonNegativeFloat
    clip: PositiveFloat
    vllm: Unkeyed[VllmSettings | None] = None  # keyed by `fingerprint`

    def __post_init__(self) -> None:
        if self.batch_size % self.group_size:
            raise UserError(
                f"batch_size={self.batch_size} does not divide into groups of {self.group_size}. "
                f"Make it a multiple of group_size, such as {2 * self.group_size}."
            )
        if not self.reward.terms:
            raise UserError("every reward weight is 0. Raise one of reward.weights.")

    def fingerprint(self) -> dict[str, object]:
        values = super().fingerprint()
        if self.vllm is not None:
            values |= {"sampler": "vllm", **self.vllm.select_keyed_arguments()}
        if not self._scales_rewards:
            values["scale_rewards"] = "none"
        return values

    @property
    def _scales_rewards(self) -> bool:
        """Dr. GRPO does not divide advantages by the standard deviation of their group."""
        return self.loss_type != "dr_grpo"

    def preflight(self) -> None:
        super().preflight()
        if self.vllm is not None and find_spec("vllm") is None:
            raise UserError(
                "grpo.vllm needs vLLM. Run `pip install 'trl[vllm]'`, or set it to null."
            )

    def run(self, workspace: Workspace, examples: Path, start: Path | None = None) -> Metrics:
        policy = self.model.with_checkpoint(start)
        all_examples = self.template.read_examples(examples)
        questions = [
            (example, prompt)
            for example in all_examples
            if (prompt := self.template.build_prompt(example, policy.count_tokens))
        ]
        questions_per_step = self.batch_size // self.group_size
        if len(questions) < questions_per_step:
            raise UserError(
                f"A GRPO step takes {questions_per_step} questions, and {len(questions)} of "
                f"{len(all_examples)} fit the prompt. Raise data.train_limit or "
                "template.max_prompt_tokens."
            )

        from components.training import loop
        from components.training.trl_private import FLAT_GROUPS

        trainer = self._build_trainer(workspace, policy, questions)
        if policy.trained and trainer.sends_only_adapter:
            raise UserError(
                "The vLLM server takes only GRPO's adapter, so it would sample without what was "
                "trained before. Start it without --enable-lora."
            )
        workspace.metadata["path"] = "shared prompts" if trainer.packs else "TRL's own"
        logger.info("GRPO path: %s", workspace.metadata["path"])
        workspace.metadata["format"] = self.template.format_name
        history = loop.run_training(trainer, policy, workspace, "grpo")
        flat_fractions = [entry[FLAT_GROUPS] for entry in history if FLAT_GROUPS in entry]
        return {
            "examples": len(questions),
            "steps": len(flat_fractions),
            "steps_with_advantages": sum(fraction < 1 for fraction in flat_fractions),
            "cut_prompts": sum(prompt.is_truncated for _, prompt in questions),
            "gold_evidence_cut": sum(
                not set(map(get_item_index, example.gold_citations or []))
                <= set(prompt.visible_indices)
                for example, prompt in questions
            ),
            "skipped_too_long": len(all_examples) - len(questions),
        }

    def _build_trainer(
        self,
        workspace: Workspace,
        policy: LocalModel,
        questions: list[tuple[Example, Prompt]],
    ) -> Any:
        from datasets import Dataset
        from trl import GRPOConfig

        from components.generators.engine.sampler import SequenceGroup
        from components.training import loop
        from components.training.grpo_signal import ZeroAdvantageCallback, build_reward_function
        from components.training.trl_private import SharedPromptGrpoTrainer

        has_reference = bool(self.kl) and self.lora is None
        arguments = GRPOConfig(
            **loop.build_trainer_arguments(self, workspace),
            num_generations=self.group_size,
            max_completion_length=self.max_new_tokens,
            temperature=self.temperature,
            top_p=self.top_p,
            top_k=self.top_k,
            loss_type=self.loss_type,
            beta=self.kl,
            epsilon=self.clip,
            scale_rewards="group" if self._scales_rewards else "none",
            disable_dropout=True,
            use_vllm=self.vllm is not None,
            **(self.vllm.build_trainer_arguments() if self.vllm else {}),
            # By default TRL shards each rank's reference model over every visible GPU.
            model_init_kwargs={"device_map": None} if has_reference else None,
        )
        prompts = [
            SequenceGroup(
                policy.chat.encode_prompt(prompt.messages),
                [],
                self.template.build_request(example, prompt),
            )
            for example, prompt in questions
        ]
        max_prompt_length = max(len(group.prompt) for group in prompts)
        model = loop.load_trainable_model(self, policy, max_prompt_length + self.max_new_tokens)
        if has_reference:
            loop.save_reference_model(model, workspace)
        return SharedPromptGrpoTrainer(
            prompts,
            policy.chat,
            policy.sampler_options,
            model=model,
            args=loop.use_one_device(arguments),
            reward_funcs=build_reward_function(self.reward, self.template, questions),
            train_dataset=Dataset.from_dict({"prompt": list(map(str, range(len(questions))))}),
            auto_checkpointing=self.activation_checkpointing == "auto",
            processing_class=policy.chat.tokenizer,
            callbacks=[ZeroAdvantageCallback()],
        )
