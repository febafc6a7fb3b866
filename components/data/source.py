"""The base class of data sources, and seeded selection from their splits."""

import logging
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, Literal

from components.contract import Metrics, PositiveInt, Unkeyed, UserError
from components.records import Evidence, Example
from components.utils.hashing import compute_digest, compute_files_digest

logger = logging.getLogger(__name__)

# What a pipeline uses the examples for. `whole` is for pipelines that train nothing.
DataRole = Literal["train", "validation", "test", "whole"]

SPLIT_ALIASES = {"dev": "validation", "val": "validation", "valid": "validation"}


@dataclass(kw_only=True)
class Source:
    """A subclass defines `read`, and `files` if it reads any.

    The splits and limits are unkeyed here because `describe_selection` keys each role by its own,
    so that a larger test set does not retrain anything.
    """

    split: Unkeyed[str | None] = None
    limit: Unkeyed[PositiveInt | None] = None
    train_split: Unkeyed[str | None] = None
    train_limit: Unkeyed[PositiveInt | None] = None
    validation_split: Unkeyed[str | None] = None
    validation_limit: Unkeyed[PositiveInt | None] = None
    max_characters: Unkeyed[PositiveInt | None] = None  # of an example's cells or documents
    seed: int = 0

    def read(self, split: str) -> Iterable[Example]:
        raise NotImplementedError

    def files(self, split: str) -> list[Path]:
        """Return the files whose content determines `split`. Raise UserError if one is missing."""
        return []

    def get_default_split(self, role: DataRole) -> str:
        return "test" if role == "whole" else role

    def get_configured_split(self, role: DataRole) -> str | None:
        splits = {"train": self.train_split, "validation": self.validation_split}
        return splits.get(role, self.split)

    def get_limit(self, role: DataRole) -> int | None:
        limits = {"train": self.train_limit, "validation": self.validation_limit}
        return limits.get(role, self.limit)

    def resolve_split(self, role: DataRole, split: str | None = None) -> str:
        """Return the split to read for `role`. `split` is the one that a mixture sets."""
        name = (self.get_configured_split(role) or split or self.get_default_split(role)).lower()
        return SPLIT_ALIASES.get(name, name)

    def describe_selection(self, role: DataRole, split: str | None = None) -> dict[str, object]:
        """Return what determines `select(role)` besides the keyed settings. Download nothing."""
        name = self.resolve_split(role, split)
        files = self.files(name)
        content = compute_files_digest(files) if files else None
        return {"split": name, "content": content} | self.get_bounds(role)

    def get_bounds(self, role: DataRole) -> dict[str, object]:
        max_length = {"max_characters": self.max_characters} if self.max_characters else {}
        return {"limit": self.get_limit(role), **max_length}

    def is_sample(self, role: DataRole) -> bool:
        """Return whether `select(role)` may omit some examples of its split."""
        return any(self.get_bounds(role).values())

    def select(self, role: DataRole, split: str | None = None) -> list[Example]:
        examples = self.filter_by_length(list(self.read(self.resolve_split(role, split))))
        return sample_examples(examples, self.get_limit(role), self.seed)

    def measure_overlap(self, role: DataRole, examples: list[Example]) -> Metrics:
        """Count the `examples` that the training split overlaps, if the user made the splits."""
        return {}

    def filter_by_length(self, examples: list[Example]) -> list[Example]:
        if not (max_length := self.max_characters):
            return examples
        kept = [e for e in examples if e.evidence.compute_once(_count_characters) <= max_length]
        if len(kept) < len(examples):
            logger.info("max_characters keeps %d of %d questions", len(kept), len(examples))
        return kept


@dataclass(kw_only=True)
class PublishedSource(Source):
    """A benchmark, which is downloaded unless `path`, or a directory under `root`, holds it."""

    name: ClassVar[str]

    path: Unkeyed[Path | None] = None
    root: Unkeyed[Path | None] = None

    @property
    def local_path(self) -> Path | None:
        return self.path or (self.root and self.root / self.name)


def _count_characters(evidence: Evidence) -> int:
    return sum(map(len, evidence.item_texts))


def sample_examples(examples: list[Example], limit: int | None, seed: int) -> list[Example]:
    """Return a seeded sample in the original order. A smaller `limit` gives a subset."""
    if limit is None or limit >= len(examples):
        return examples
    ranked = sorted(range(len(examples)), key=lambda i: compute_digest([seed, examples[i].id]))
    return [examples[i] for i in sorted(ranked[:limit])]


def require_split(split: str, available: Iterable[str], source: str) -> None:
    if split not in available:
        raise UserError(f"{source} has no split '{split}'. Use one of: {', '.join(available)}.")
