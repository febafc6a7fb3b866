"""FeTaQA (Nan and others, 2022): free-form answers, with the cells that support them."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from components.contract import UserError
from components.data.benchmarks.archive import ArchiveBenchmark, build_padded_table
from components.formats.table_file import join_title
from components.records import Example
from components.utils.files import read_jsonl


@dataclass(kw_only=True)
class FeTaQa(ArchiveBenchmark):
    version = 1
    name = "fetaqa"
    split_files = {
        "train": "data/fetaQA-v1_train.jsonl",
        "validation": "data/fetaQA-v1_dev.jsonl",
        "test": "data/fetaQA-v1_test.jsonl",
    }

    def parse_questions(self, question_file: Path, directory: Path) -> Iterable[Example]:
        for location, record in read_jsonl(question_file):
            try:
                title = join_title(record["table_page_title"], record["table_section_title"])
                highlighted = record["highlighted_cell_ids"]
                yield Example(
                    id=f"fetaqa-{record['feta_id']}",
                    question=record["question"],
                    evidence=build_padded_table(record["table_array"], location, title),
                    answer=record["answer"],
                    source=self.name,
                    # FeTaQA counts the header as row 0, and a header cannot be cited.
                    gold_citations=[(row - 1, column) for row, column in highlighted if row > 0],
                )
            except KeyError as missing:
                raise UserError(f"{location}: no field {missing}. Use FeTaQA's own file.") from None
