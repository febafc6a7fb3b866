"""WikiTableQuestions 1.0.2 (Pasupat and Liang, 2015), in its own tab-separated layout."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from components.contract import UserError
from components.data.benchmarks.archive import ArchiveBenchmark, build_padded_table
from components.records import Example, Table
from components.utils.files import read_lines, read_text

ESCAPES = {"n": "\n", "p": "|", "\\": "\\"}


@dataclass(kw_only=True)
class Wtq(ArchiveBenchmark):
    version = 1
    name = "wtq"
    split_files = {
        "train": "data/random-split-1-train.tsv",
        "validation": "data/random-split-1-dev.tsv",
        "test": "data/pristine-unseen-tables.tsv",
    }
    table_directories = ("csv/", "tagged/data/")

    def list_dependencies(self, question_file: Path, directory: Path) -> list[Path]:
        tables = {record["context"] for record in _read_records(question_file)}
        return [
            *(_get_table_path(directory, name) for name in sorted(tables)),
            *_list_tagged_files(directory),
        ]

    def parse_questions(self, question_file: Path, directory: Path) -> Iterable[Example]:
        load_table = cache(lambda name: _read_table(_get_table_path(directory, name)))
        canonical = {
            record["id"]: {"target_canon": _split_items(record["targetcanon"])}
            for path in _list_tagged_files(directory)
            for record in _read_records(path, "targetcanon")
        }
        for record in _read_records(question_file):
            items = _split_items(record["targetvalue"])
            yield Example(
                id=record["id"],
                question=_unescape(record["utterance"]),
                evidence=load_table(record["context"]),
                answer=items[0] if len(items) == 1 else items,
                source=self.name,
                metadata=canonical.get(record["id"], {}),
            )


def _get_table_path(directory: Path, context: str) -> Path:
    return (directory / context).with_suffix(".tsv")


def _list_tagged_files(directory: Path) -> list[Path]:
    return sorted(directory.glob("tagged/data/*.tagged"))


def _unescape(text: str) -> str:
    return re.sub(r"\\([np\\])", lambda match: ESCAPES[match[1]], text) if "\\" in text else text


def _split_items(field: str) -> list[str]:
    return [_unescape(item) for item in field.split("|")]


def _read_records(path: Path, *extra_columns: str) -> Iterator[dict[str, str]]:
    lines = read_lines(path)
    location, header = next(lines, (str(path), ""))
    names = [name.strip().lower() for name in header.split("\t")]
    if missing := {"id", "utterance", "context", "targetvalue", *extra_columns} - set(names):
        raise UserError(f"{location}: no column {min(missing)}. Use WTQ's own tab-separated file.")
    for location, line in lines:
        fields = line.split("\t")
        if len(fields) != len(names):
            raise UserError(
                f"{location}: {len(fields)} fields for {len(names)} columns. Restore it."
            )
        yield dict(zip(names, fields, strict=True))


def _read_table(path: Path) -> Table:
    # A row of empty cells is still a row: dropping it would renumber the rest.
    lines = [line for line in read_text(path).split("\n") if line]
    return build_padded_table(
        [[_unescape(cell) for cell in line.split("\t")] for line in lines], path
    )
