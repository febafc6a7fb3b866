"""A teacher that finds a query for each question from its answer alone, with no model or API."""

from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from typing import Annotated

from annotated_types import Ge

from components.contract import PositiveInt, UserError
from components.records import Example, Table
from components.tables.generation.questions import generate_query_examples
from components.tables.sql.database import get_database
from components.tables.sql.mining import gives_gold_answer, mine_query
from components.teachers.teacher import Teacher
from components.utils.hashing import create_rng
from components.utils.progress import create_progress_bar


@dataclass
class MinedTeacher(Teacher):
    """Each kept example has the query, and the steps and citations that the engine derives.

    An example that has a `query` already keeps it, if it gives the answer. The result lists the
    tables in a seeded order, with each table's questions together.
    """

    version = 1

    seed: int
    max_mined: PositiveInt | None = None  # mining stops once this many queries are found
    generated_per_table: Annotated[int, Ge(0)] = 0  # questions to add to each table

    def teach(self, examples: list[Example], dropped: Counter[str]) -> list[Example]:
        taught: list[Example] = []
        mined_count = 0
        with create_progress_bar(len(examples), "question") as progress_bar:
            for group in group_by_evidence(examples, self.seed):
                if not group[0].evidence.tables_with_offsets:
                    raise UserError(
                        f"teacher=mined queries tables, and example '{group[0].id}' has documents. "
                        "Use teacher=given if it has traces, or else teacher=model."
                    )
                for example in group:
                    if example.query and gives_gold_answer(example, example.query):
                        taught.append(attach_query(example, example.query))
                    elif mined_count == self.max_mined:
                        dropped["over_max_mined"] += 1
                    elif (mined := mine_query(example)).sql:
                        taught.append(attach_query(example, mined.sql))
                        mined_count += 1
                    else:
                        dropped[str(mined.rejection)] += 1
                taught += self._generate_examples(group[0])
                progress_bar.update(len(group))
        return taught

    def _generate_examples(self, example: Example) -> list[Example]:
        if not (self.generated_per_table and isinstance(table := example.evidence, Table)):
            return []
        rng = create_rng(self.seed, "generated", table.id)
        return generate_query_examples(table, self.generated_per_table, rng, "generated")


def attach_query(example: Example, sql: str) -> Example:
    """Return `example` with `sql` and its steps."""
    steps = get_database(example.evidence).execute(sql).steps
    return replace(example, query=sql, steps=[replace(step, kind=None) for step in steps])


def group_by_evidence(examples: list[Example], seed: int) -> list[list[Example]]:
    """Return the examples of each table, with the tables in a seeded order."""
    groups = defaultdict(list)
    for example in examples:
        groups[example.evidence_id].append(example)
    return create_rng(seed, "tables").sample(list(groups.values()), len(groups))
