"""A judge that needs no server: rules about names and order, and an NLI model for meaning."""

from collections.abc import Sequence
from dataclasses import dataclass

from components.judges.judge import Judge, Verdicts
from components.models.nli import NliModel
from components.scorers.checks.answer import check_answer
from components.scorers.checks.judge_input import JudgeInput
from components.scorers.checks.plan import check_plan
from components.scorers.checks.support import check_support
from components.scorers.scorer import Score

CHECKS = {
    "A": (check_plan, "each item of the plan is answered in turn"),
    "C": (check_answer, "the steps end at the answer"),
    "D": (check_support, "each claim is supported"),
}


@dataclass
class NliJudge(Judge):
    version = 2

    nli: NliModel

    @property
    def name(self) -> str:
        return f"rules and {self.nli.name}"

    def decide(self, cases: Sequence[JudgeInput]) -> list[Verdicts]:
        violations = self.nli.run_batched(
            lambda classify: [
                {c: CHECKS[c][0](case, classify) for c in case.checks} for case in cases
            ]
        )
        return [
            {
                check: Score(violation is None, violation or CHECKS[check][1])
                for check, violation in by_check.items()
            }
            for by_check in violations
        ]
