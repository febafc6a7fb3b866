"""TabFact (Chen and others, 2020): statements to verify against a table."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from components.contract import UserError
from components.data.benchmarks.archive import ArchiveBenchmark, build_padded_table
from components.records import Example
from components.utils.files import read_json, read_lines

TABLE_DIRECTORY = "data/all_csv/"


@dataclass(kw_only=True)
class TabFact(ArchiveBenchmark):
    version = 1
    name = "tabfact"
    split_files = {
        "train": "tokenized_data/train_examples.json",
        "validation": "tokenized_data/val_examples.json",
        "test": "tokenized_data/test_examples.json",
    }
    table_directories = (TABLE_DIRECTORY,)

    def list_dependencies(self, question_file: Path, directory: Path) -> list[Path]:
        return [directory / TABLE_DIRECTORY / name for name in _read_entries(question_file)]

    def parse_questions(self, question_file: Path, directory: Path) -> Iterable[Example]:
        for name, (statements, labels, caption) in _read_entries(question_file).items():
            path = directory / TABLE_DIRECTORY / name
            table = build_padded_table(
                [line.split("#") for _, line in read_lines(path)], path, caption
            )
            for number, (statement, label) in enumerate(zip(statements, labels, strict=True)):
                yield Example(
                    id=f"tabfact-{name.removesuffix('.html.csv')}-{number}",
                    question=f"Verify: {statement}",
                    evidence=table,
                    answer="entailed" if int(label) else "refuted",
                    source=self.name,
                )


def _read_entries(path: Path) -> dict[str, Any]:
    entries = read_json(path)
    if not isinstance(entries, dict) or not all(
        isinstance(entry, list) and len(entry) == 3 for entry in entries.values()
    ):
        raise UserError(
            f"{path}: expected {{table: [statements, labels, caption]}}. Use TabFact's own file."
        )
    return entries
