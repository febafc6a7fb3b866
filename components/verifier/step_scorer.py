"""Scores search steps with the generative verifier."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from components.generators.generator import Completion, Generator, SamplingParams
from components.records import Example
from components.scorers.scorer import ParsedOutput
from components.search.step_scorer import StepCase, StepScore, StepScorer
from components.utils.hashing import derive_seed
from components.verifier.review import CORRECT, RESULT_PREFIX
from components.verifier.task import build_review_task
from components.verifier.template import VerifierTemplate
from components.verifier.tools import ERROR

TOO_LONG = StepScore(None, "the steps do not fit the verifier's prompt", error_type="too_long")


@dataclass
class Verifier(StepScorer):
    version = 2

    model: Generator
    template: VerifierTemplate
    sampling: SamplingParams

    def check_model(self) -> None:
        self.model.check_sampling(self.sampling, needs_continuation=True)

    def with_checkpoint(self, training_directory: Path | None) -> "Verifier":
        return replace(self, model=self.model.with_checkpoint(training_directory))

    def score_steps(self, cases: Sequence[StepCase]) -> list[StepScore]:
        tasks = [
            build_review_task(case.example, [step.text for step in case.steps], case.example.id)
            for case in cases
        ]
        requests = {
            index: replace(
                self.template.build_request(task, prompt),
                seed=derive_seed(task.id, task.to_example().metadata),
            )
            for index, task in enumerate(tasks)
            if (prompt := self.template.build_prompt(task, self.model.count_tokens))
        }
        replies = self.model.generate(list(requests.values()), self.sampling)
        scores = {
            index: self._score_review(tasks[index], reply)
            for index, (reply,) in zip(requests, replies, strict=True)
        }
        return [scores.get(index, TOO_LONG) for index in range(len(cases))]

    def _score_review(self, task: Example, reply: Completion) -> StepScore:
        review = ParsedOutput.parse(self.template, task, reply.text)
        if review.error:  # a step that could not be verified is not known to be correct
            return StepScore(0.0, reply.text, None, reply.token_count, "unparsed")
        probability = self.template.get_answer_probability(reply) or 1.0
        return StepScore(
            probability if review.trace.answer == CORRECT else 1 - probability,
            reply.text,
            review.trace.steps[0].kind,
            reply.token_count,
            "with_tool_errors" if f"{RESULT_PREFIX} {ERROR}" in reply.text else None,
        )
