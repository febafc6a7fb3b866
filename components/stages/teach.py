"""Runs a teacher, which writes or selects the traces for SFT."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from components.contract import Metrics, Stage, Workspace
from components.formats.example_file import EXAMPLES_FILE, read_stored_examples, write_examples
from components.teachers.teacher import Teacher


@dataclass
class Teach(Stage):
    version = 1

    teacher: Teacher

    def run(self, workspace: Workspace, examples: Path) -> Metrics:
        dropped: Counter[str] = Counter()
        taught = self.teacher.teach(read_stored_examples(examples), dropped)
        write_examples(workspace.output_directory / EXAMPLES_FILE, taught)
        skipped = {f"skipped_{reason}": count for reason, count in dropped.items() if count}
        return {"traces": len(taught), **skipped}
