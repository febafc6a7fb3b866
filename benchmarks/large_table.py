"""Times `+exp=score` for one question and for many, on one table of many rows."""

import argparse
import csv
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from random import Random

from components.records import Step, Trace
from components.templates.rsat import Rsat
from components.utils.files import read_json, write_jsonl

HEADERS = ["Order", "Region", "Date", "Units", "Amount"]
REGIONS = ["North", "South", "East", "West"]
SCORE = ["+exp=score", "data=file", "data.path=questions.jsonl", "predictions=outputs.jsonl"]


def generate_rows(row_count: int) -> list[list[str]]:
    rng = Random(0)
    return [
        [
            f"Order {index}",
            rng.choice(REGIONS),
            f"2025-{rng.randint(1, 12):02}-{rng.randint(1, 28):02}",
            str(rng.randint(1, 500)),
            f"${rng.uniform(1, 20_000):,.2f}",
        ]
        for index in range(row_count)
    ]


def write_inputs(
    directory: Path, rows: list[list[str]], question_count: int, template: str
) -> None:
    """Write the table, `question_count` look-up questions, and a correct output for each."""
    with (directory / "orders.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([HEADERS, *rows])
    questions, outputs = [], []
    for index in Random(0).sample(range(len(rows)), question_count):
        order, *_, amount = rows[index]
        question = f"What is the Amount of {order}?"
        questions.append(
            {"id": order, "question": question, "table": "orders.csv", "answer": amount}
        )
        trace = Trace(
            [Step(f"The Amount of {order} is {amount}.", [(index, 0), (index, 4)])], amount
        )
        query = f"""SQL: SELECT "Amount" FROM t WHERE "Order" = '{order}'"""
        outputs.append(
            {"id": order, "output": query if template == "sql" else Rsat().target(trace)}
        )
    write_jsonl(directory / "questions.jsonl", questions)
    write_jsonl(directory / "outputs.jsonl", outputs)


def time_command(directory: Path, arguments: list[str]) -> dict[str, float]:
    """Return the wall-clock and CPU seconds of the command, and each stage's wall-clock seconds."""
    start, cpu_start = time.perf_counter(), os.times()
    command = [sys.executable, "-m", "runner", *arguments, "hydra.run.dir=run"]
    subprocess.run(command, cwd=directory, check=True, stdout=subprocess.DEVNULL)
    cpu_end = os.times()
    user_seconds = cpu_end.children_user - cpu_start.children_user
    seconds = {
        "wall": time.perf_counter() - start,
        "cpu": user_seconds + cpu_end.children_system - cpu_start.children_system,
    }
    if (metrics_file := directory / "run" / "metrics.json").exists():
        seconds |= {name: s["seconds"] for name, s in read_json(metrics_file)["stages"].items()}
    return {name: round(value, 1) for name, value in seconds.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("overrides", nargs="*", help="further arguments of the command")
    parser.add_argument("--rows", type=int, default=100_000)
    parser.add_argument("--questions", type=int, nargs="+", default=[1, 100])
    parser.add_argument("--template", choices=["rsat", "sql"], default="rsat")
    options = parser.parse_args()
    rows = generate_rows(options.rows)
    for question_count in options.questions:
        with tempfile.TemporaryDirectory() as name:
            write_inputs(Path(name), rows, question_count, options.template)
            arguments = [*SCORE, f"template={options.template}", *options.overrides]
            print(json.dumps({"questions": question_count} | time_command(Path(name), arguments)))


if __name__ == "__main__":
    main()
