"""The user's own data: questions in JSON Lines, or bare tables that get generated questions."""

import logging
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from components.contract import Metrics, PositiveInt, UnitInterval, Unkeyed, UserError
from components.data.source import DataRole, Source, require_split
from components.data.splits import SPLIT_NAMES, count_overlapping, get_row_key, split_by_evidence
from components.formats.example_file import list_table_paths, read_examples
from components.formats.table_file import (
    MAX_TABLE_BYTES,
    TABLE_SUFFIXES,
    is_table_file,
    read_tables,
)
from components.formats.table_options import TableOptions
from components.records import Example, Table
from components.tables.generation.traced.questions import generate_examples, split_table
from components.tables.typed_table import get_typed_table
from components.utils.files import require_file
from components.utils.hashing import compute_files_digest, create_rng, list_files

logger = logging.getLogger(__name__)

# What runs write into their working directory.
RUN_DIRECTORIES = ("outputs", "multirun", "store", "mlartifacts")


@dataclass(kw_only=True)
class File(Source, TableOptions):
    """One file, split by table when a pipeline trains, or a directory of SPLIT.jsonl files."""

    version = 3

    path: Unkeyed[Path]
    test_share: UnitInterval = 0.2

    def get_default_split(self, role: DataRole) -> str:
        is_whole_file = role == "whole" and not self.path.is_dir()
        return "all" if is_whole_file else super().get_default_split(role)

    def files(self, split: str) -> list[Path]:
        question_file = self._find_question_file(split)
        if question_file is None:
            return []
        table_paths = list_table_paths(question_file)
        for path in table_paths:
            require_file(path, MAX_TABLE_BYTES)
        return [question_file, *table_paths]

    def read(self, split: str) -> Iterable[Example]:
        question_file = self._find_question_file(split)
        examples = read_examples(question_file, options=self) if question_file else []
        if self.path.is_dir() or not examples:
            return examples
        return split_by_evidence(examples, split, self.test_share, self.seed, str(self.path))

    def describe_selection(self, role: DataRole, split: str | None = None) -> dict[str, object]:
        description = super().describe_selection(role, split)
        if train_split := self._find_compared_split(role):  # it determines the overlap
            description["train_content"] = compute_files_digest(self.files(train_split))
        return description

    def measure_overlap(self, role: DataRole, examples: list[Example]) -> Metrics:
        if not (train_split := self._find_compared_split(role)):
            return {}
        count = count_overlapping(examples, list(self.read(train_split)))
        if count:
            message = "%s: %d of %d %s questions have evidence or table rows that are in %s.jsonl."
            logger.warning(message, self.path, count, len(examples), role, train_split)
        return {"overlap_with_train": count}

    def _find_compared_split(self, role: DataRole) -> str | None:
        """Return the user's training split if `role` is supposed to be held out from it."""
        split = self.resolve_split("train")
        is_held_out = role in ("validation", "test")
        return split if is_held_out and (self.path / f"{split}.jsonl").is_file() else None

    def _find_question_file(self, split: str) -> Path | None:
        if self.path.is_dir():
            path = self.path / f"{split}.jsonl"
            return None if split == "validation" and not path.exists() else path
        if is_table_file(self.path):
            raise UserError(
                f"{self.path} is a table, and data=file reads questions in JSON Lines. "
                "Use data=tables to have questions written for it."
            )
        require_split(split, SPLIT_NAMES, str(self.path))
        return self.path


@dataclass(kw_only=True)
class TableFiles(Source, TableOptions):
    """A table file or a directory of them. A long table is split into tables of `max_rows` rows."""

    key_name = "Tables"
    version = 4

    path: Unkeyed[Path]
    questions_per_table: PositiveInt = 5
    max_rows: PositiveInt = 12
    test_share: UnitInterval = 0.2

    def get_default_split(self, role: DataRole) -> str:
        return "all" if role == "whole" else role

    def files(self, split: str) -> list[Path]:
        require_split(split, SPLIT_NAMES, str(self.path))
        if not self.path.exists():
            raise UserError(f"{self.path}: no such file or directory. Check data.path.")
        contains_runs = Path.cwd().is_relative_to(self.path.resolve())
        run_directories = [Path.cwd() / name for name in RUN_DIRECTORIES if contains_runs]
        paths = [p for p in list_files(self.path) if self._is_user_table(p, run_directories)]
        if not paths:
            raise UserError(
                f"{self.path}: no table file there. Set data.path to a file, or a directory of "
                f"files, ending in {', '.join(TABLE_SUFFIXES)}."
            )
        return paths

    def read(self, split: str) -> Iterable[Example]:
        examples: dict[str, Example] = {}
        seen_rows: set[object] = set()
        for path in self.files(split):
            for table in read_tables(path, self):
                if split != "all":
                    table = self._remove_seen_rows(table, seen_rows, path)
                generated = {example.id: example for example in self._generate_examples(table)}
                if table.rows and not generated:
                    logger.warning("%s gives no question: it needs two distinct headers.", path)
                examples |= generated
        if not examples:
            raise UserError(
                f"No question can be asked of {self.path}. Give each column its own header."
            )
        return split_by_evidence(
            list(examples.values()), split, self.test_share, self.seed, str(self.path)
        )

    def _is_user_table(self, path: Path, run_directories: list[Path]) -> bool:
        names = path.relative_to(self.path).parts
        return (
            path.suffix.lower() in TABLE_SUFFIXES
            and not any(name.startswith((".", "~$", "__MACOSX")) for name in names)
            and path.name.lower() not in ("readme.txt", "license.txt", "licence.txt")
            and not any(map(path.resolve().is_relative_to, run_directories))
        )

    def _remove_seen_rows(self, table: Table, seen_rows: set[object], path: Path) -> Table:
        """Omit a long table's repeated rows, which would chain all its parts into one split."""
        typed_table, new_rows = get_typed_table(table), []
        for row in (table.rows[index] for index in typed_table.data_rows):
            if (key := get_row_key(row)) is None or key not in seen_rows:
                new_rows.append(row)
            seen_rows.add(key)
        repeated_count = len(typed_table.data_rows) - len(new_rows)
        if len(table.rows) <= self.max_rows or not repeated_count:
            return table
        logger.warning("%s: left out %d rows that repeat earlier rows.", path, repeated_count)
        return replace(table, rows=new_rows, notation=typed_table.resolved_notation)

    def _generate_examples(self, table: Table) -> Iterator[Example]:
        for part in split_table(table, self.max_rows):
            rng = create_rng(self.seed, part.id)
            yield from generate_examples(part, self.questions_per_table, rng, "tables")
