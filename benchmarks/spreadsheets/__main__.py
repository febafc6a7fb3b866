"""Measures the accuracy and latency of `ask` on natural questions about business spreadsheets."""

import argparse
import json
import tempfile
import time
from collections import defaultdict
from pathlib import Path
from statistics import fmean, median

from tabulate import tabulate

from benchmarks.spreadsheets.sheets import write_sheets
from components.records import Answer, Example
from components.tables.sql.mining import gives_gold_answer
from components.utils.files import read_records
from footnote import Answerer, CitedAnswer, read_evidence

QUESTIONS_PATH = Path(__file__).with_name("questions.jsonl")


def is_correct(result: CitedAnswer, gold: Answer) -> bool:
    """A computed number is correct if it rounds to `gold`. A refusal is incorrect."""
    example = Example("", result.question, result.evidence, gold)
    return bool(result.answer) and gives_gold_answer(example, str(result.query))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trained", help="a template=sql store key or directory; default: latest")
    parser.add_argument("--verbose", action="store_true", help="print each query")
    options = parser.parse_args()
    answerer = Answerer.trained(options.trained)
    questions_by_table = defaultdict(list)
    for record in read_records(QUESTIONS_PATH):
        questions_by_table[record["table"]].append(record)
    rows, outcomes = [], []
    with tempfile.TemporaryDirectory() as directory:
        write_sheets(Path(directory))
        for name, records in questions_by_table.items():
            evidence = read_evidence(Path(directory) / name)
            answerer.ask(evidence, "How many rows are there?")  # loads the model and the table
            seconds = []
            for record in records:
                start = time.perf_counter()
                result = answerer.ask(evidence, record["question"])
                seconds.append(time.perf_counter() - start)
                outcomes.append((is_correct(result, record["answer"]), bool(result.answer)))
                if options.verbose:
                    print(outcomes[-1], result.question, result.query, result.confidence, sep=" | ")
            accuracy = fmean(correct for correct, _ in outcomes[-len(records) :])
            rows.append([name, len(evidence.item_texts), accuracy, median(seconds), max(seconds)])
    print(tabulate(rows, ["sheet", "rows", "accuracy", "median s", "max s"], floatfmt=".2f"))
    correct_count, answered_count = map(sum, zip(*outcomes, strict=True))
    counts = {"questions": len(outcomes), "answered": answered_count, "correct": correct_count}
    print(json.dumps(counts | {"accuracy": round(correct_count / len(outcomes), 3)}))


if __name__ == "__main__":
    main()
