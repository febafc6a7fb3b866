"""Measures the CPU time of `grounding` on small tables, and on many questions about a large one."""

import argparse
import time
from collections.abc import Sequence
from dataclasses import replace

from tabulate import tabulate

from components.data.synthetic.builtin import Builtin
from components.grounding.scorer import Grounding
from components.models.nli import NliModel
from components.records import Example, Step, Table, Trace
from components.scorers.scorer import ParsedOutput
from components.utils.hashing import create_rng

REGIONS = ["North", "South", "East", "West"]
VAGUE_STEP = "The {header} of {label} has long been {value}, as everyone in town knows."


def build_ledger_outputs(row_count: int, question_count: int) -> list[ParsedOutput]:
    """Return correct lookups, extremes and counts, all on one new table."""
    rng = create_rng("ledger")
    amounts = rng.sample(range(10, 10 * row_count + 10), row_count)
    rows = [[f"Order {n}", rng.choice(REGIONS), f"{amount:,}"] for n, amount in enumerate(amounts)]
    table, outputs = Table(["Order", "Region", "Amount"], rows), []
    for number in range(question_count):
        row = rng.randrange(row_count)
        label, region, amount = rows[row]
        question, answer = f"What is the Amount of {label}?", amount
        step = Step(f"The Amount of {label} is {amount}.", [(row, 0), (row, 2)])
        members = [index for index, cells in enumerate(rows) if cells[1] == region]
        if number % 4 == 1:
            row = max(members, key=amounts.__getitem__)
            question, answer = f"Which Order has the highest Amount in the {region}?", rows[row][0]
            text = f"The highest Amount in the {region} is {rows[row][2]}, for {answer}."
            step = Step(text, [(row, 0), (row, 1), (row, 2)])
        elif number % 4 == 2:
            question, answer = f"How many rows have Region {region}?", str(len(members))
            step = Step(f"{answer} rows have Region {region}.", [(r, 1) for r in members[:5]])
        outputs.append(
            ParsedOutput(Example("", question, table, answer), "", Trace([step], answer))
        )
    return outputs


def add_vague_step(output: ParsedOutput) -> ParsedOutput:
    """Prepend a step that execution cannot verify, so that the NLI model reads it."""
    (_, table), cell = output.example.evidence.tables_with_offsets[0], output.trace.citations[-1]
    assert isinstance(cell, tuple)
    row, column = cell
    text = VAGUE_STEP.format(
        header=table.headers[column], label=table.rows[row][0], value=table.rows[row][column]
    )
    steps = [Step(text, [(row, 0), cell]), *output.trace.steps]
    return replace(output, trace=replace(output.trace, steps=steps))


def measure(scorer: Grounding, name: str, outputs: Sequence[ParsedOutput]) -> list[object]:
    start = time.process_time()
    scores = scorer(outputs)
    seconds = time.process_time() - start
    verified_count = sum(score.metrics["verified"] == 1 for score in scores)
    return [name, len(outputs), verified_count, seconds, len(outputs) / seconds]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=100_000)
    parser.add_argument("--nli-traces", type=int, default=20, help="0 skips the NLI model")
    options = parser.parse_args()
    scorer = Grounding(NliModel(name="cross-encoder/nli-deberta-v3-base"))
    small = [ParsedOutput(e, "", e.trace) for e in Builtin(limit=200).select("test")]
    rows = [measure(scorer, "small tables, by execution", small)]
    for count in (1, 100):
        rows.append(
            measure(scorer, f"{options.rows:,} rows", build_ledger_outputs(options.rows, count))
        )
    if options.nli_traces:
        scorer.nli.score_entailment([("Load the model.", "It is loaded.")])
        vague = list(map(add_vague_step, small[: options.nli_traces]))
        rows.append(measure(scorer, "small tables, with the NLI model", vague))
    print(tabulate(rows, ["case", "traces", "verified", "CPU s", "traces/s"], floatfmt=".2f"))


if __name__ == "__main__":
    main()
