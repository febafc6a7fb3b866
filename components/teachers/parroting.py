"""A teacher with a known defect, for testing whether a reward amplifies or removes it."""

from collections import Counter
from dataclasses import dataclass, replace

from components.contract import UnitInterval, UserError
from components.records import Example, Step, TabularEvidence
from components.teachers.teacher import Teacher
from components.utils.hashing import create_rng


@dataclass
class Parroting(Teacher):
    """Replaces the fraction `share` of the `honest` traces with a restated irrelevant cell."""

    version = 1

    honest: Teacher
    share: UnitInterval
    seed: int

    def teach(self, examples: list[Example], dropped: Counter[str]) -> list[Example]:
        return [self._perturb_example(e) for e in self.honest.teach(examples, dropped)]

    def _perturb_example(self, example: Example) -> Example:
        if not isinstance(table := example.evidence, TabularEvidence):
            raise UserError("teacher=parroting restates cells, and the data has documents.")
        rng, cited = create_rng(self.seed, "parroting", example.id), example.trace.citations
        uncited = [c for c in table.list_citations() if isinstance(c, tuple) and c not in cited]
        if not uncited or rng.random() >= self.share:
            return example
        row, column = cell = rng.choice(uncited)
        text = f"The {table.get_headers(row)[column]} in row {row} is {table.get_text(cell)}."
        return replace(example, steps=[Step(text, [cell])])
