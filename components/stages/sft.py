"""Supervised fine-tuning on a teacher's traces. Only the target has a loss, and it is whole."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from components.contract import Metrics, PositiveInt, UserError, Workspace
from components.generators.local import LocalModel
from components.records import get_item_index
from components.templates.tool_template import ToolTemplate
from components.training.group_sampler import GroupSampler
from components.training.settings import IGNORE_INDEX, Training

Row = dict[str, list[int]]  # input_ids and labels


@dataclass(kw_only=True)
class Sft(Training):
    version = 1

    checkpoint_every: PositiveInt  # keyed, because the checkpoint with the best loss is stored
    max_target_tokens: PositiveInt

    def fingerprint(self) -> dict[str, object]:
        may_reshuffle = self.template.keeps_order and (self.max_steps or self.epochs > 1)
        return super().fingerprint() | ({"shuffle": "groups"} if may_reshuffle else {})

    def run(
        self,
        workspace: Workspace,
        traces: Path,
        validation: Path | None = None,
        start: Path | None = None,
    ) -> Metrics:
        """Train on `traces`, from the base model or from the training stage `start`."""
        counts: Counter[str] = Counter()
        train_rows = list(self._encode_examples(traces, counts))
        if not train_rows and not counts:
            raise UserError(
                "The teacher kept no trace; the counts of its stage above give the reasons. "
                "Raise data.train_limit, or use a stronger teacher."
            )
        if not train_rows:
            reasons = ", ".join(f"{count} {reason}" for reason, count in counts.items())
            raise UserError(
                f"No trace is left to train on ({reasons}). Raise data.train_limit, "
                "template.max_prompt_tokens or sft.max_target_tokens."
            )
        validation_counts: Counter[str] = Counter()
        validation_rows = self.encode_rows(validation, validation_counts) if validation else []

        from components.training import loop

        policy = self.model.with_checkpoint(start)
        trainer = self._build_trainer(workspace, policy, train_rows, validation_rows)
        workspace.metadata["format"] = self.template.format_name
        history = loop.run_training(trainer, policy, workspace, "sft")
        losses = [entry["eval_loss"] for entry in history if "eval_loss" in entry]
        return {
            "examples": len(train_rows),
            "steps": sum("loss" in entry for entry in history),
            **counts,
            **{f"validation_{name}": count for name, count in validation_counts.items()},
            **({"best_validation_loss": min(losses)} if losses else {}),
        }

    def encode_rows(self, traces: Path, counts: Counter[str]) -> list[Row]:
        return [row for _, row in self._encode_examples(traces, counts)]

    def _encode_examples(self, traces: Path, counts: Counter[str]) -> Iterator[tuple[str, Row]]:
        """Yield (evidence id, row) for each usable example, and add the rest to `counts`."""
        chat = self.model.chat
        for example in self.template.read_examples(traces):
            trace = example.trace
            prompt = self.template.build_prompt(example, self.model.count_tokens)
            turns = [self.template.target(trace)]
            if isinstance(self.template, ToolTemplate):
                turns = self.template.split_turns(turns[0])
            turn_ids = [*map(chat.encode_text, turns[:-1]), chat.encode_target(turns[-1])]
            if prompt is None or sum(map(len, turn_ids)) > self.max_target_tokens:
                counts["skipped_too_long"] += 1
            elif not set(map(get_item_index, trace.citations)) <= set(prompt.visible_indices):
                counts["skipped_cites_cut_evidence"] += 1
            else:
                counts["cut_prompts"] += prompt.is_truncated
                input_ids = list(chat.encode_prompt(prompt.messages))
                labels = [IGNORE_INDEX] * len(input_ids)
                for index, token_ids in enumerate(turn_ids):
                    is_tool_turn = index % 2 == 1
                    input_ids += token_ids
                    labels += [IGNORE_INDEX] * len(token_ids) if is_tool_turn else token_ids
                yield example.evidence_id, {"input_ids": input_ids, "labels": labels}

    def _build_trainer(
        self,
        workspace: Workspace,
        policy: LocalModel,
        train_rows: list[tuple[str, Row]],
        validation_rows: list[Row],
    ) -> Any:
        from datasets import Dataset
        from trl import SFTConfig

        from components.training import loop
        from components.training.trl_private import PackedSftTrainer

        evidence_ids, rows = zip(*train_rows, strict=True)
        arguments = SFTConfig(
            **loop.build_trainer_arguments(self, workspace),
            max_length=None,
            dataset_kwargs={"skip_prepare_dataset": True},
            loss_type="nll",
            eval_strategy="steps" if validation_rows else "no",
            eval_steps=self.checkpoint_every,
            metric_for_best_model="eval_loss" if validation_rows else None,
        )
        max_length = max(len(row["input_ids"]) for row in [*rows, *validation_rows])
        trainer = PackedSftTrainer(
            model=loop.load_trainable_model(self, policy, max_length),
            args=loop.use_one_device(arguments),
            train_dataset=Dataset.from_list(list(rows)),
            eval_dataset=Dataset.from_list(validation_rows) if validation_rows else None,
            decode=policy.decode,
            auto_checkpointing=self.activation_checkpointing == "auto",
            processing_class=policy.chat.tokenizer,
        )
        if self.template.keeps_order:
            sampler = GroupSampler(evidence_ids, self.seed, lambda: int(trainer.state.epoch or 0))
            trainer._get_train_sampler = lambda *_: sampler  # Trainer has no argument for this
        return trainer
