"""TableBench (Wu and others, 2025), without its chart questions, whose answers are code."""

import json
from dataclasses import dataclass

from components.data.benchmarks.archive import build_padded_table
from components.data.benchmarks.hub import HubBenchmark, Record
from components.formats.example_schema import coerce_to_text
from components.records import Example

# The benchmark reports its three kinds of question apart, so each is a source of its own.
SOURCES = {"NumericalReasoning": "nr", "FactChecking": "fc", "DataAnalysis": "da"}


@dataclass(kw_only=True)
class TableBench(HubBenchmark):
    version = 1
    name = "tablebench"
    hub_splits = {"test": "TQA_test"}
    author_files = {"TQA_test": "TableBench.jsonl"}
    hub_files = author_files  # the repository's other split has other columns, which fails a load

    def parse_record(self, record: Record) -> Example | None:
        if record["qtype"] == "Visualization":
            return None
        table = json.loads(value) if isinstance(value := record["table"], str) else value
        grid = [list(map(coerce_to_text, row)) for row in [table["columns"], *table["data"]]]
        return Example(
            id=record["id"],
            question=record["question"],
            evidence=build_padded_table(grid, record["id"]),
            answer=coerce_to_text(record["answer"]),
            source=f"{self.name}_{SOURCES[record['qtype']]}",
            metadata={"subtype": record["qsubtype"]},
        )
