"""Selects the examples for one role in a pipeline."""

from collections import Counter
from dataclasses import dataclass

from components.contract import Metrics, Stage, UserError, Workspace
from components.data.source import DataRole, Source
from components.formats.example_file import EXAMPLES_FILE, write_examples
from components.utils.hashing import compute_files_digest


@dataclass
class Load(Stage):
    version = 1

    source: Source
    part: DataRole

    def fingerprint(self) -> dict[str, object]:
        return {"selection": self.source.describe_selection(self.part)}

    def run(self, workspace: Workspace) -> Metrics:
        examples = self.source.select(self.part)
        if not examples and self.part != "validation":
            split = self.source.resolve_split(self.part)
            settings = "its path and max_characters" if self.source.max_characters else "data.path"
            raise UserError(f"The data has no examples in its '{split}' split. Check {settings}.")
        for id, count in Counter(example.id for example in examples).items():
            if count > 1:
                raise UserError(f"The data gives the id '{id}' {count} times. Make each id unique.")
        path = workspace.output_directory / EXAMPLES_FILE
        write_examples(path, examples)
        workspace.metadata["data_hash"] = compute_files_digest([path])
        return {
            "examples": len(examples),
            "distinct_evidence": len({e.evidence_id for e in examples}),
            **self.source.measure_overlap(self.part, examples),
        }
