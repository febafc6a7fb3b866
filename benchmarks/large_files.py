"""Times the commands that read a user's files, stage by stage, for a given number of questions."""

import argparse
import json
import tempfile
from dataclasses import replace
from itertools import cycle, islice
from pathlib import Path

from benchmarks.large_table import time_command
from components.data.synthetic.builtin import Builtin
from components.formats.example_file import write_examples
from components.templates.tattoo import Tattoo
from components.utils.files import write_jsonl

DATA = ["data=file", "data.path=questions.jsonl"]
COMMANDS = {
    "dry_run": ["+exp=evaluate", *DATA, "dry_run=true"],
    "inspect_a_sample": ["+exp=inspect", *DATA, "data.limit=100"],
    # This template's scorers need no model, which leaves only the time spent in Footnote's code.
    "score": ["+exp=score", *DATA, "template=tattoo", "predictions=outputs.jsonl"],
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("questions", type=int)
    parser.add_argument("--commands", nargs="+", choices=COMMANDS, default=list(COMMANDS))
    options = parser.parse_args()
    repeated = islice(cycle(Builtin(max_rows=12).select("train")), options.questions)
    examples = [replace(example, id=str(index)) for index, example in enumerate(repeated)]
    for command in options.commands:
        with tempfile.TemporaryDirectory() as name:
            directory = Path(name)
            write_examples(directory / "questions.jsonl", examples, max_repetition=float("inf"))
            outputs = ({"id": e.id, "output": Tattoo().target(e.trace)} for e in examples)
            write_jsonl(directory / "outputs.jsonl", outputs)
            print(json.dumps({command: time_command(directory, COMMANDS[command])}))


if __name__ == "__main__":
    main()
