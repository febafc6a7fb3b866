"""The reward: a weighted sum of scorers."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from components.contract import Unkeyed, UserError
from components.scorers.scorer import ScoreBatch
from components.utils.spelling import suggest_name


@dataclass
class Reward:
    """Every scorer is a metric; one with a weight other than 0 is also a term of the reward."""

    version = 1

    scorers: Unkeyed[dict[str, ScoreBatch]]
    weights: Unkeyed[dict[str, float]]
    aliases: Unkeyed[dict[str, str]] = field(default_factory=dict)  # a term's name -> its scorer
    penalties: list[str] = field(default_factory=list)  # terms that add weight * (score - 1)

    def __post_init__(self) -> None:
        known_names = [*self.aliases, *self.scorers]
        for term in self.weights:
            if self._get_scorer_name(term) not in self.scorers:
                raise UserError(
                    f"weights.{term} is not a reward term. {suggest_name(term, known_names)} "
                    f"If you removed its scorer, also pass '~reward.weights.{term}'."
                )

    @property
    def terms(self) -> dict[str, ScoreBatch]:
        """The scorers with a nonzero weight, keyed by scorer name."""
        names = [self._get_scorer_name(term) for term, weight in self.weights.items() if weight]
        return {name: self.scorers[name] for name in names}

    def fingerprint(self) -> dict[str, object]:
        """Include only the weighted terms, so that adding a metric does not change the key."""
        return {
            f"term {term}": [weight, self.scorers[self._get_scorer_name(term)]]
            for term, weight in self.weights.items()
            if weight
        }

    def compute_total(self, scores: Mapping[str, float | None]) -> float | None:
        """Return the weighted sum of `scores`, or None if a weighted term is unscored."""
        total = 0.0
        for term, weight in sorted(self.weights.items()):
            name = self._get_scorer_name(term)
            if weight and name in scores:
                if (value := scores[name]) is None:
                    return None
                total += weight * (value - 1 if term in self.penalties else value)
        return total

    def _get_scorer_name(self, term: str) -> str:
        return self.aliases.get(term, term)
