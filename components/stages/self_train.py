"""One round of rejection sampling: a model's queries that give the gold answer become traces."""

from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from components.contract import Metrics, PositiveInt, Stage, Workspace
from components.formats.example_file import EXAMPLES_FILE, write_examples
from components.generators.generator import Completion, Generator, SamplingParams
from components.records import Example
from components.tables.sql.mining import gives_gold_answer
from components.tables.sql.problems import find_query_problems
from components.teachers.mined import attach_query, group_by_evidence
from components.templates.sql import Sql
from components.templates.template import ParseError
from components.utils.hashing import derive_seed


@dataclass(kw_only=True)
class SelfTrain(Stage):
    """Samples queries for the `examples` that `traces` lacks, and writes both sets together."""

    version = 1

    model: Generator
    template: Sql
    sampling: SamplingParams
    samples: PositiveInt
    max_questions: PositiveInt | None  # to sample for
    seed: int

    def run(self, workspace: Workspace, examples: Path, traces: Path, weights: Path) -> Metrics:
        model = self.model.with_checkpoint(weights)
        known = self.template.read_examples(traces)
        known_ids = {example.id for example in known}
        # Each round has another number of traces, and so other tables first and other samples.
        seed = derive_seed(self.seed, len(known))
        unsolved = [e for e in self.template.read_examples(examples) if e.id not in known_ids]
        questions = [
            (example, prompt)
            for group in group_by_evidence(unsolved, seed)
            for example in group
            if (prompt := self.template.build_prompt(example, model.count_tokens))
        ][: self.max_questions]
        requests = [
            replace(
                self.template.build_request(example, prompt),
                samples=self.samples,
                seed=derive_seed(seed, example.id),
            )
            for example, prompt in questions
        ]
        replies = model.generate(requests, self.sampling)
        solved = [
            attach_query(example, sql)
            for (example, _), completions in zip(questions, replies, strict=True)
            if (sql := self._select_query(example, completions))
        ]
        merged = [example for group in group_by_evidence(known + solved, seed) for example in group]
        write_examples(workspace.output_directory / EXAMPLES_FILE, merged)
        return {
            "sampled_questions": len(questions),
            "new_traces": len(solved),
            "traces": len(merged),
        }

    def _select_query(self, example: Example, completions: list[Completion]) -> str | None:
        """Return the shortest query that gives the gold answer and accounts for the question."""
        queries = set()
        for completion in completions:
            with suppress(ParseError):
                queries.add(str(self.template.parse(completion.text).query))
        for sql in sorted(queries, key=lambda sql: (len(sql), sql)):
            if gives_gold_answer(example, sql) and not find_query_problems(example, sql):
                return sql
        return None
