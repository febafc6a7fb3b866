"""Data that needs no download: synthetic tables with exact questions and traces."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import count, islice
from pathlib import Path

from components.contract import PositiveInt, UserError
from components.data.source import Source, require_split
from components.data.synthetic.tables import MAX_ROWS, generate_table
from components.records import Example
from components.tables.generation.traced.questions import generate_examples
from components.utils.hashing import create_rng, derive_seed

SPLIT_SIZES = {"train": 2000, "validation": 100, "test": 500}


def assign_split(evidence_id: str) -> str:
    """Return the split of `evidence_id`. It depends on no seed, so no table is in two splits."""
    return ("train", "train", "validation", "test")[derive_seed(evidence_id) % 4]


@dataclass(kw_only=True)
class Builtin(Source):
    version = 1

    min_rows: PositiveInt = 3
    max_rows: PositiveInt = 5
    max_columns: PositiveInt = 4

    def __post_init__(self) -> None:
        if not 3 <= self.min_rows <= self.max_rows <= MAX_ROWS or self.max_columns < 3:
            raise UserError(
                f"Expected 3 <= min_rows <= max_rows <= {MAX_ROWS} and max_columns >= 3; got "
                f"min_rows={self.min_rows}, max_rows={self.max_rows}, "
                f"max_columns={self.max_columns}."
            )

    def files(self, split: str) -> list[Path]:
        require_split(split, SPLIT_SIZES, "builtin")
        return []

    def read(self, split: str) -> Iterable[Example]:
        return islice(self._generate_examples(split), SPLIT_SIZES[split])

    def _generate_examples(self, split: str) -> Iterable[Example]:
        seen_ids = set()
        for index in count():
            rng = create_rng("builtin", self.seed, split, index)
            row_count = rng.randint(self.min_rows, self.max_rows)
            table = generate_table(rng, row_count, rng.randint(3, self.max_columns))
            if assign_split(table.id) == split and table.id not in seen_ids:
                seen_ids.add(table.id)
                yield from generate_examples(table, 1, rng, "builtin")
