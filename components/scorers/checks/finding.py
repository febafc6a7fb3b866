"""The result of one check on one claim."""

from dataclasses import dataclass
from typing import Literal

Status = Literal["verified", "contradicted", "unverified"]


@dataclass(frozen=True)
class Finding:
    """A claim is verified only by a check that could have failed.

    Attributes:
        confidence: In [0, 1]. For a verified or contradicted claim, how reliable the check is.
            For an unverified claim, how much of it the evidence is consistent with.
    """

    status: Status
    reason: str
    confidence: float = 1.0


def decide(is_true: bool, reason: str, confidence: float = 1.0) -> Finding:
    return Finding("verified" if is_true else "contradicted", reason, confidence)
