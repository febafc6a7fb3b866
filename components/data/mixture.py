"""A seeded mixture of sources."""

from collections import Counter
from dataclasses import dataclass, field, replace

from components.contract import Metrics, NonNegativeFloat, UserError
from components.data.source import DataRole, Source, sample_examples
from components.records import Example
from components.utils.hashing import create_rng


@dataclass(kw_only=True)
class Mixture(Source):
    """A limit is allocated by `weights` (1 where unset); without one, every example is taken.

    A split that is set on the mixture applies to each source that does not set its own.
    """

    version = 1

    sources: dict[str, Source]
    weights: dict[str, NonNegativeFloat] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if unknown := self.weights.keys() - self.sources.keys():
            raise UserError(f"weights names {min(unknown)}; use one of {', '.join(self.sources)}.")
        if not self._active_sources:
            raise UserError(f"Expected a weight above 0; got weights={self.weights}.")

    @property
    def _active_sources(self) -> dict[str, Source]:
        return {n: s for n, s in sorted(self.sources.items()) if self.weights.get(n, 1) > 0}

    def describe_selection(self, role: DataRole, split: str | None = None) -> dict[str, object]:
        split = self.get_configured_split(role) or split
        sources = {n: s.describe_selection(role, split) for n, s in self._active_sources.items()}
        return {"sources": sources} | self.get_bounds(role)

    def is_sample(self, role: DataRole) -> bool:
        sources = self._active_sources.values()
        return super().is_sample(role) or any(source.is_sample(role) for source in sources)

    def select(self, role: DataRole, split: str | None = None) -> list[Example]:
        split = self.get_configured_split(role) or split
        pools = {
            name: self.filter_by_length(source.select(role, split))
            for name, source in self._active_sources.items()
        }
        id_counts = Counter(example.id for pool in pools.values() for example in pool)
        examples = [
            example if id_counts[example.id] == 1 else replace(example, id=f"{name}/{example.id}")
            for name, quota in self._allocate_quotas(pools, self.get_limit(role)).items()
            for example in sample_examples(pools[name], quota, self.seed)
        ]
        create_rng(self.seed, "mixture").shuffle(examples)
        return examples

    def measure_overlap(self, role: DataRole, examples: list[Example]) -> Metrics:
        return {
            f"{name}_{metric}": count
            for name, source in self._active_sources.items()
            for metric, count in source.measure_overlap(role, examples).items()
        }

    def _allocate_quotas(
        self, pools: dict[str, list[Example]], limit: int | None
    ) -> dict[str, int]:
        """Allocate `limit` examples to `pools` in proportion to `weights`.

        The quota of an exhausted pool goes to the other pools.
        """
        sizes = {name: len(pool) for name, pool in pools.items()}
        if limit is None or limit >= sum(sizes.values()):
            return sizes
        quotas = dict.fromkeys(pools, 0)
        for _ in range(limit):
            available = [name for name in pools if quotas[name] < sizes[name]]
            quotas[min(available, key=lambda n: (quotas[n] + 0.5) / self.weights.get(n, 1))] += 1
        return quotas
