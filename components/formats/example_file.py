"""Examples as JSON Lines, in RSAT's field names: users' files and `examples.jsonl` alike.

A table that many examples share is written once, to `tables/`, and is read into one object.
"""

import json
import shutil
from collections import Counter
from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path
from typing import Any

from components.contract import UserError
from components.formats.evidence_loader import EvidenceLoader
from components.formats.example_schema import (
    CITATION_FORMAT,
    ExampleRecord,
    normalize_keys,
    validate_record,
)
from components.formats.step_json import serialize_step
from components.formats.table_options import TableOptions
from components.records import (
    Documents,
    Evidence,
    Example,
    NumberCell,
    Table,
)
from components.utils.files import read_jsonl, write_jsonl
from components.utils.hashing import compute_digest

EXAMPLES_FILE = "examples.jsonl"
TABLE_DIRECTORY = "tables"
# A table is written inline until its repeated copies would take more bytes than this.
MAX_STORED_REPETITION = 64 * 1024
MAX_PUBLISHED_REPETITION = 16 * 1024**2


def read_examples(
    path: Path, source: str = "file", options: TableOptions | None = None
) -> list[Example]:
    """Read `path`. `source` is the default `source_dataset`; `options` apply to its tables."""
    loader = EvidenceLoader(path.parent, options or TableOptions())
    examples: dict[str, Example] = {}
    for location, line in read_jsonl(path):
        try:
            record = validate_record(ExampleRecord, normalize_keys(line))
            example = _build_example(record, loader.load_evidence(record), source)
        except UserError as error:
            raise UserError(f"{location}: {error}") from None
        if example.id in examples:
            raise UserError(
                f"{location}: the id '{example.id}' is used twice. Make each id unique."
            )
        examples[example.id] = example
    return list(examples.values())


def read_stored_examples(directory: Path) -> list[Example]:
    return read_examples(directory / EXAMPLES_FILE)


def list_table_paths(path: Path) -> list[Path]:
    """Return the table files that the example file `path` refers to."""
    names: list[object] = []
    for _, line in read_jsonl(path):
        record = normalize_keys(line)
        tables = record["tables"] if isinstance(record.get("tables"), list) else []
        for table in tables or [record.get("table")]:
            fields = normalize_keys(table) if isinstance(table, dict) else {"path": table}
            if not fields.get("headers"):
                names.append(fields.get("path"))
    return [path.parent / name for name in dict.fromkeys(n for n in names if isinstance(n, str))]


def write_examples(
    path: Path, examples: Iterable[Example], max_repetition: float = MAX_STORED_REPETITION
) -> None:
    """Write `path`, and beside it each table whose repeats would exceed `max_repetition` bytes."""
    examples = list(examples)
    tables = [table for e in examples for _, table in e.evidence.tables_with_offsets]
    use_counts = Counter(map(id, tables))
    table_paths = {}
    for key, table in {id(t): t for t in tables if use_counts[id(t)] > 1}.items():
        text = json.dumps(table.compute_once(_serialize_table))
        if len(text) * (use_counts[key] - 1) > max_repetition:
            table_paths[key] = f"{TABLE_DIRECTORY}/{compute_digest(text)}.json"
            (path.parent / TABLE_DIRECTORY).mkdir(exist_ok=True)
            (path.parent / table_paths[key]).write_text(text, encoding="utf-8")
    write_jsonl(path, (serialize_example(example, table_paths) for example in examples))


def publish_examples(
    source: Path, destination: Path, max_repetition: float = MAX_PUBLISHED_REPETITION
) -> None:
    """Copy the examples of the directory `source` to `destination`, with their tables inline.

    Only a table whose repeats would exceed `max_repetition` bytes stays in a file of its own.
    """
    if (source / TABLE_DIRECTORY).is_dir():
        write_examples(destination / EXAMPLES_FILE, read_stored_examples(source), max_repetition)
    else:
        shutil.copyfile(source / EXAMPLES_FILE, destination / EXAMPLES_FILE)


def serialize_example(
    example: Example, table_paths: dict[int, str] | None = None
) -> dict[str, Any]:
    """Return the JSON record of `example`. `table_paths` maps `id(table)` to the table's file."""
    evidence, steps = example.evidence, example.steps
    tables = [
        (table_paths or {}).get(id(table)) or table.compute_once(_serialize_table)
        for _, table in evidence.tables_with_offsets
    ]
    if isinstance(evidence, Documents):
        evidence_field: dict[str, Any] = {"documents": list(map(asdict, evidence.items))}
    else:
        evidence_field = {"table": tables[0]} if isinstance(evidence, Table) else {"tables": tables}
    optional_fields: dict[str, object] = {
        "aliases": example.aliases or None,
        "gold_citations": example.gold_citations,
        "plan": example.plan,
        "reasoning_trace": steps and [serialize_step(step) for step in steps],
        "query": example.query,
        "metadata": example.metadata or None,
    }
    return {
        "id": example.id,
        "question": example.question,
        **evidence_field,
        "answer": example.answer,
        "source_dataset": example.source,
        **{name: value for name, value in optional_fields.items() if value is not None},
    }


def _serialize_table(table: Table) -> dict[str, Any]:
    optional_fields = {
        "title": table.title,
        "stored_numbers": [
            (row, column, cell.number)
            for row, cells in enumerate(table.rows)
            for column, cell in enumerate(cells)
            if isinstance(cell, NumberCell)
        ],
        "notation": {name: value for name, value in vars(table.notation).items() if value},
    }
    record = {"headers": table.headers, "rows": table.rows}
    return record | {name: value for name, value in optional_fields.items() if value}


def _build_example(record: ExampleRecord, evidence: Evidence, source: str) -> Example:
    for citation in record.gold_citations or []:
        if not evidence.contains_citation(citation):
            raise UserError(
                f"gold_citations has {citation}, which does not exist. {CITATION_FORMAT}"
            )
    return Example(
        id=record.id,
        question=record.question,
        evidence=evidence,
        answer=record.answer[0] if len(record.answer) == 1 else record.answer,
        source=record.source_dataset or source,
        aliases=record.aliases,
        gold_citations=record.gold_citations,
        steps=record.reasoning_trace,
        plan=record.plan or None,
        metadata=record.metadata,
        query=record.query or None,
    )
