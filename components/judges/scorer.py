"""A judge's verdicts as scores: one check, their mean, or whether all pass."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Literal

from components.contract import UserError
from components.judges.judge import Judge
from components.scorers.scorer import ParsedOutput, Score, Scorer
from components.templates.craft import Craft


@dataclass
class JudgeScorer(Scorer):
    key_name = "Judged"
    version = 1
    reads_unparsed = True  # as published, a broken format does not zero the judge

    judge: Judge
    template: Craft
    report: Literal["mean", "all", "A", "B", "C", "D"]

    def __post_init__(self) -> None:
        if not self.template.checks or (
            len(self.report) == 1 and self.report not in self.template.checks
        ):
            raise UserError(
                f"report='{self.report}' is not among the template's checks "
                f"('{self.template.checks}'). Remove the scorer."
            )

    def __call__(self, outputs: Sequence[ParsedOutput]) -> list[Score]:
        return [
            self._aggregate_verdicts(verdicts)
            for verdicts in self.judge.get_verdicts(outputs, self.template.checks)
        ]

    def get_metadata(self) -> dict[str, str]:
        return {"judge": self.judge.name}

    def _aggregate_verdicts(self, verdicts: dict[str, Score]) -> Score:
        if self.report in verdicts:
            return verdicts[self.report]
        values = [verdict.value for verdict in verdicts.values() if verdict.value is not None]
        violations = [f"{check}: {v.reason}" for check, v in verdicts.items() if v.value != 1]
        reason = "; ".join(violations) or "passes every check"
        if len(values) < len(verdicts):
            return Score(None, reason)
        return Score(fmean(values) if self.report == "mean" else min(values), reason)
