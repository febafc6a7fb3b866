"""RSAT's published traces (Gajjar and Subramaniakuppusamy, 2026), which a model wrote."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from components.data.benchmarks.archive import ArchiveBenchmark
from components.data.source import DataRole
from components.formats.example_file import read_examples
from components.records import Example


@dataclass(kw_only=True)
class RsatTraces(ArchiveBenchmark):
    version = 1
    name = "rsat_traces"
    split_files = {
        "train": "data/sft/rsat_sft_train.jsonl",
        "validation": "data/sft/rsat_sft_val.jsonl",
    }

    def get_default_split(self, role: DataRole) -> str:
        return "train" if role == "train" else "validation"

    def parse_questions(self, question_file: Path, directory: Path) -> Iterable[Example]:
        return read_examples(question_file, self.name)
