"""The status of each claim of a trace, and the score that these and the penalties give."""

import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from statistics import fmean
from typing import get_args

from components.grounding.penalties import PENALTIES
from components.scorers.checks.finding import Finding, Status
from components.scorers.scorer import Score

MAX_UNVERIFIED_SCORE = 0.7
MIN_UNVERIFIED_SCORE = 0.45  # before penalties
MIN_CONFIDENCE = 0.7  # a less reliable check leaves its claim unverified
FULL_OVERLAP = 0.8  # the fraction of an answer that the steps must supply
MAX_LISTED_REASONS = 3


@dataclass
class Subscore:
    """A score in [0, 1]: the product of `penalties`, which maps each reason to its factor."""

    penalties: dict[str, float] = field(default_factory=dict)

    def apply_penalty(self, name: str, reason: str, severity: float = 1, count: int = 1) -> None:
        """Apply `PENALTIES[name]` `count` times. A `severity` below 1 moves the factor toward 1."""
        factor = (1 - min(severity, 1) * (1 - PENALTIES[name])) ** count
        if severity > 0 and factor < 1:
            self.penalties[reason] = min(factor, self.penalties.get(reason, 1))

    @property
    def factor(self) -> float:
        return math.prod(self.penalties.values())

    def list_reasons(self) -> list[str]:
        return sorted(self.penalties, key=self.penalties.__getitem__)[:MAX_LISTED_REASONS]


@dataclass
class ClaimResult(Subscore):
    """A step or an answer. It is verified only if all of its `findings` are."""

    findings: list[Finding] = field(default_factory=list)

    def add_finding(self, finding: Finding) -> None:
        """Record `finding`. An unreliable result only grades an unverified claim."""
        if finding.status != "unverified" and finding.confidence < MIN_CONFIDENCE:
            sign = 1 if finding.status == "verified" else -1
            reason = f"{finding.reason}, but the check does not cover the whole claim"
            finding = Finding(
                "unverified", reason, 0.5 + sign * finding.confidence / (2 * MIN_CONFIDENCE)
            )
        self.findings.append(finding)

    @property
    def finding(self) -> Finding:
        """The least favourable of `findings`."""
        order = {"contradicted": 0, "unverified": 1, "verified": 2}
        default = Finding("unverified", "states nothing that can be checked")
        return min(
            self.findings,
            key=lambda f: (
                order[f.status],
                -f.confidence if f.status == "contradicted" else f.confidence,
            ),
            default=default,
        )

    @property
    def ceiling(self) -> float:
        """The highest score that the status allows."""
        status, doubt = self.finding.status, 1 - self.finding.confidence
        if status == "verified":
            return 1 - (1 - MAX_UNVERIFIED_SCORE) * doubt
        if status == "unverified":
            return MAX_UNVERIFIED_SCORE - (MAX_UNVERIFIED_SCORE - MIN_UNVERIFIED_SCORE) * doubt
        return (
            PENALTIES["contradicted"] + (MIN_UNVERIFIED_SCORE - PENALTIES["contradicted"]) * doubt
        )

    def describe(self) -> str:
        reasons = dict.fromkeys([self.finding.reason, *self.list_reasons()])
        return f"{self.finding.status}: {'; '.join(reasons)}"


@dataclass
class GroundingResult:
    steps: list[ClaimResult]
    answer: ClaimResult = field(default_factory=ClaimResult)
    relevance: Subscore = field(default_factory=Subscore)

    def reject(self, reason: str) -> "GroundingResult":
        """Score 0, because the trace uses no evidence."""
        self.relevance.apply_penalty("no_evidence", reason)
        self.answer.add_finding(Finding("unverified", "it rests on no evidence", 0))
        return self

    @property
    def factor(self) -> float:
        """The product of all penalties, and of the ceiling of the worst contradicted claim."""
        claims = [*self.steps, self.answer]
        ceilings = [claim.ceiling for claim in claims if claim.finding.status == "contradicted"]
        return merge_subscores([*claims, self.relevance]).factor * min(ceilings, default=1)

    def build_score(self) -> Score:
        """Return the product of the penalties, limited by the mean ceiling of the claims."""
        claims = [*self.steps, self.answer]
        counts = Counter(claim.finding.status for claim in claims)
        ceiling = fmean(claim.ceiling for claim in claims)
        if counts["verified"] < len(claims):
            ceiling = min(ceiling, MAX_UNVERIFIED_SCORE)
        parts = [", ".join(f"{counts[status]} {status}" for status in get_args(Status))]
        for number, step in enumerate(self.steps, 1):
            if step.finding.status == "contradicted" and len(parts) <= MAX_LISTED_REASONS:
                parts.append(f"step {number} contradicted: {step.finding.reason}")
        for name, subscore in ("support", merge_subscores(self.steps)), ("bearing", self.relevance):
            if subscore.penalties:
                parts.append(f"{name} {subscore.factor:.2f}: {'; '.join(subscore.list_reasons())}")
        return Score(
            min(ceiling, self.factor),
            ". ".join([*parts, f"answer {self.answer.describe()}"]),
            [Score(min(step.ceiling, step.factor), step.describe()) for step in self.steps],
            {status: counts[status] / len(claims) for status in get_args(Status)},
        )


def merge_subscores(subscores: Iterable[Subscore]) -> Subscore:
    """Return the union of the penalties. A reason that occurs several times counts once."""
    merged = Subscore()
    for subscore in subscores:
        for reason, factor in subscore.penalties.items():
            merged.penalties[reason] = min(factor, merged.penalties.get(reason, 1))
    return merged
