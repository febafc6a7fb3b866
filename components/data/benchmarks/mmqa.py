"""MMQA (Wu and others, 2025): questions that join several tables."""

import ast
import json
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from components.data.benchmarks.archive import build_padded_table
from components.data.benchmarks.hub import HubBenchmark, Record
from components.formats.example_schema import coerce_to_text, normalize_keys
from components.records import Example, Tables, format_answer
from components.utils.hashing import compute_digest

NO_ROWS = "none"


@dataclass(kw_only=True)
class Mmqa(HubBenchmark):
    version = 1
    name = "mmqa"
    hub_splits = {"test": "test"}
    author_files = {"test": "Synthesized_*_table.json"}

    def parse_record(self, record: Record) -> Example:
        fields = normalize_keys(record)
        database = json.loads(fields["table"]) if "table" in fields else fields
        tables = Tables(
            [
                build_padded_table(
                    [
                        list(map(coerce_to_text, row))
                        for row in [table["table_columns"], *table["table_content"]]
                    ],
                    name,
                    name,
                )
                for name, table in zip(database["table_names"], database["tables"], strict=True)
            ]
        )
        items = _extract_answer_items(fields["answer"]) or [NO_ROWS]
        return Example(
            id=f"mmqa-{compute_digest([tables.id, fields['question']])[:12]}",  # its own ids repeat
            question=fields["question"],
            evidence=tables,
            answer=items if items[1:] else format_answer(items),
            source=self.name,
        )


def _extract_answer_items(answer: Any) -> list[str]:
    """Return the values of a result table or a printed list. Any other text is one item."""
    if isinstance(answer, str) and answer.strip().startswith(("[", "{")):
        for parse in (json.loads, ast.literal_eval):
            with suppress(ValueError, SyntaxError):
                return _extract_answer_items(parse(answer.strip()))
    if isinstance(answer, dict):
        return _extract_answer_items(answer.get("data", list(answer.values())))
    if isinstance(answer, list | tuple):
        return [item for value in answer for item in _extract_answer_items(value)]
    return [text] if (text := coerce_to_text(answer).strip()) else []
