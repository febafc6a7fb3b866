"""The interface that scores one step during a search, and its NLI implementation."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from components.models.nli import NliModel
from components.records import Example, Step, StepKind
from components.scorers.citations import build_premise


@dataclass(frozen=True)
class StepCase:
    """The last of `steps` is scored. Later steps are excluded, so they cannot affect its score."""

    example: Example
    steps: list[Step]


@dataclass(frozen=True)
class StepScore:
    value: float | None  # the probability that the step is correct; None if it is unscored
    reason: str = ""
    kind: StepKind | None = None
    tokens: int = 0  # the number of tokens that the scorer generated
    error_type: str | None = None  # the report counts the steps of each error type


class StepScorer:
    def score_steps(self, cases: Sequence[StepCase]) -> list[StepScore]:
        raise NotImplementedError

    def check_model(self) -> None:
        """Raise UserError if the model cannot work. Called only if a method needs step scores."""

    def with_checkpoint(self, training_directory: Path | None) -> "StepScorer":
        """Return this scorer with a trained verifier's weights, if it uses a verifier."""
        return self


@dataclass
class NliStepScorer(StepScorer):
    """Scores entailment by the cited evidence, or by the earlier steps if none is cited."""

    key_name = "Entailed"
    version = 1

    nli: NliModel

    def score_steps(self, cases: Sequence[StepCase]) -> list[StepScore]:
        pairs = [
            (
                build_premise(case.example.evidence, case.steps[-1])
                or " ".join([case.example.question, *(step.text for step in case.steps[:-1])]),
                case.steps[-1].text,
            )
            for case in cases
        ]
        probabilities = self.nli.score_entailment(pairs)
        return [StepScore(probabilities[pair]) for pair in pairs]
