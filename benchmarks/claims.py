"""Measures how well each scorer separates true from false claims that people labelled."""

import argparse
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import fmean

from tabulate import tabulate

from components.formats.example_file import read_examples
from components.grounding.scorer import Grounding
from components.models.nli import NliModel
from components.records import Example
from components.scorers.citations import CitationValidity, Faithfulness, Parsimony
from components.scorers.scorer import ParsedOutput, ScoreBatch, score_parsed_outputs
from components.templates.rsat import Rsat
from components.utils.files import read_records
from components.utils.hashing import compute_digest

PARTS = ("development", "held_out")
ACCEPT_THRESHOLD = 0.5
TOP_THRESHOLD = 0.9
HEADERS = ["scorer", "claims", "AUC", "balanced accuracy", "false >= 0.9", "true >= 0.5", "CPU s"]
SCORERS: dict[str, Callable[[NliModel], ScoreBatch]] = {
    "grounding": Grounding,
    "faithfulness": Faithfulness,
    "citation_validity": lambda nli: CitationValidity(),
    "parsimony": lambda nli: Parsimony(),
}


def assign_part(example: Example) -> str:
    """Split by table, or for documents by question, so that related claims stay together."""
    tables = [[table.headers, table.rows] for _, table in example.evidence.tables_with_offsets]
    return PARTS[int(compute_digest(tables[0] if tables else example.question)[:8], 16) % 2]


def read_claims(directory: Path, part: str) -> list[tuple[ParsedOutput, bool]]:
    """Return the outputs of `directory` that are in `part`, each with its `supported` label."""
    examples = {example.id: example for example in read_examples(directory / "questions.jsonl")}
    return [
        (ParsedOutput.parse(Rsat(), example, record["output"]), record["supported"])
        for record in read_records(directory / "outputs.jsonl")
        if assign_part(example := examples[record["id"]]) == part
    ]


def compute_metrics(values: Sequence[float], labels: Sequence[bool]) -> list[float]:
    """Return the AUC, the balanced accuracy and the two threshold fractions of `HEADERS`."""
    positives = [value for value, label in zip(values, labels, strict=True) if label]
    negatives = [value for value, label in zip(values, labels, strict=True) if not label]
    auc = fmean(0.5 if p == n else p > n for p in positives for n in negatives)
    recall = fmean(value >= ACCEPT_THRESHOLD for value in positives)
    specificity = fmean(value < ACCEPT_THRESHOLD for value in negatives)
    top_fraction = fmean(value >= TOP_THRESHOLD for value in negatives)
    return [auc, (recall + specificity) / 2, top_fraction, recall]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path, help="holds questions.jsonl and outputs.jsonl")
    parser.add_argument("--part", choices=PARTS, default="held_out")
    parser.add_argument("--scorers", nargs="+", choices=SCORERS, default=list(SCORERS))
    parser.add_argument("--limit", type=int, help="score only the first LIMIT claims of the part")
    parser.add_argument("--nli", default="cross-encoder/nli-deberta-v3-base")
    options = parser.parse_args()
    outputs, labels = zip(
        *read_claims(options.directory, options.part)[: options.limit], strict=True
    )
    nli, rows = NliModel(name=options.nli), []
    for name in options.scorers:
        start = time.process_time()
        scores = score_parsed_outputs({name: SCORERS[name](nli)}, outputs)
        metrics = compute_metrics([score[name].value or 0.0 for score in scores], labels)
        rows.append([name, len(outputs), *metrics, round(time.process_time() - start)])
    print(tabulate(rows, HEADERS, floatfmt=".3f"))


if __name__ == "__main__":
    main()
