"""GRPO's reward function for TRL, and a warning for steps in which every advantage is zero."""

import logging
from collections.abc import Callable, Iterable
from itertools import repeat
from statistics import fmean
from typing import Any

from transformers import TrainerCallback

from components.generators.generator import Completion
from components.records import Example
from components.scorers.reward import Reward
from components.scorers.scorer import ParsedOutput, score_parsed_outputs
from components.templates.template import Prompt, Template
from components.templates.tool_template import ToolTemplate
from components.training.trl_private import FLAT_GROUPS

logger = logging.getLogger(__name__)

WARNING_INTERVAL_STEPS = 10


def build_reward_function(
    reward: Reward, template: Template, questions: list[tuple[Example, Prompt]]
) -> Callable[..., list[float | None]]:
    """Return one function for all terms, because TRL would count an unscored term as 0.

    The function's `prompts` are indices into `questions`, as strings.
    """

    def compute_rewards(
        prompts: list[str],
        completions: list[str],
        log_metric: Any,
        sampled: list[Completion] | None = None,
        **_: Any,
    ) -> list[float | None]:
        batch = [questions[int(prompt)] for prompt in prompts]
        probabilities: Iterable[float | None] = repeat(None)
        if sampled and isinstance(template, ToolTemplate):
            probabilities = map(template.get_answer_probability, sampled)
        outputs = [
            ParsedOutput.parse(template, example, text, prompt.visible_indices, probability)
            for (example, prompt), text, probability in zip(
                batch, completions, probabilities, strict=False
            )
        ]
        rows = [
            {name: score.value for name, score in scores.items()}
            for scores in score_parsed_outputs(reward.terms, outputs)
        ]
        for name in reward.terms:
            if values := [value for row in rows if (value := row.get(name)) is not None]:
                log_metric(f"reward/{name}", fmean(values))
        totals = [reward.compute_total(row) for row in rows]
        log_metric("unscored", totals.count(None) / len(totals))
        return totals

    return compute_rewards


class ZeroAdvantageCallback(TrainerCallback):
    """Warns when, for many consecutive steps, the samples of each group have equal rewards."""

    def __init__(self) -> None:
        self._step_count = 0

    def on_log(self, args: Any, state: Any, control: Any, logs: Any = None, **_: Any) -> None:
        self._step_count = self._step_count + 1 if logs.get(FLAT_GROUPS) == 1 else 0
        if self._step_count and self._step_count % WARNING_INTERVAL_STEPS == 0:
            logger.warning(
                "For %d steps every sample in each group has had the same reward, so all "
                "advantages are 0. If no output parses, train SFT longer or raise "
                "grpo.max_new_tokens; otherwise raise grpo.temperature.",
                self._step_count,
            )
