"""Runs the tests marked `gpu` and the GPU benchmarks, each in its own process, and prints a table.

The targets are for an H100 with 80 GB. The exit status is 1 if a command fails, but not if a
target is missed.
"""

import argparse
import json
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import torch
from tabulate import tabulate


@dataclass(frozen=True)
class Check:
    description: str
    command: str  # the arguments of `python -m`
    field: str | None = None  # of the JSON on the last line of its output
    target: float = 0
    is_upper_limit: bool = False


GPU_TEST_FILES = [
    "tests/components/generators/test_cuda_path.py",
    "tests/components/training/test_trl_private.py",
]
CHECKS = {
    "tests": Check("Tests marked gpu", "pytest -q -m gpu " + " ".join(GPU_TEST_FILES)),
    "pipeline": Check(
        "rsat_qwen7b with 8,192-token prompts, peak GB",
        "benchmarks.pipeline_memory --shape 7b",
        "peak_gb",
        80,
        is_upper_limit=True,
    ),
    "decode_pass": Check(
        "Decode pass, 7B, 16 rows, ms",
        "benchmarks.generation decode_pass --shape 7b",
        "pass_ms",
        6.3,
        is_upper_limit=True,
    ),
    "evaluation": Check(
        "500 questions, 7B, speed-up over batched generate",
        "benchmarks.generation evaluation --shape 7b",
        "speedup",
        4,
    ),
    "grpo_7b": Check(
        "GRPO step, 7B, speed-up over stock TRL", "benchmarks.grpo_step --shape 7b", "speedup", 10
    ),
    "grpo_1.5b": Check(
        "GRPO step, 1.5B, speed-up over stock TRL",
        "benchmarks.grpo_step --shape 1.5b",
        "speedup",
        15,
    ),
}


def run_check(check: Check) -> dict[str, str]:
    """Return a row of the table."""
    print(f"python -m {check.command}", flush=True)
    process = subprocess.run(
        [sys.executable, "-m", *check.command.split()],
        cwd=Path(__file__).parent.parent,
        stdout=subprocess.PIPE,
        text=True,
    )
    print(process.stdout, flush=True)
    row = {"Check": check.description, "Target": "", "Measured": ""}
    if process.returncode:
        return row | {"Result": "failed"}
    last_line = process.stdout.splitlines()[-1]
    if check.field is None:
        return row | {"Measured": last_line, "Result": "passed"}
    value = json.loads(last_line)[check.field]
    is_met = value <= check.target if check.is_upper_limit else value >= check.target
    return row | {
        "Target": f"{'at most' if check.is_upper_limit else 'at least'} {check.target}",
        "Measured": str(value),
        "Result": "met" if is_met else "missed",
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=CHECKS, default=list(CHECKS))
    names = parser.parse_args().only
    if not torch.cuda.is_available():
        raise SystemExit("These checks need a CUDA GPU, and PyTorch finds none.")
    rows = [run_check(CHECKS[name]) for name in names]
    print(torch.cuda.get_device_name(), f"with torch {torch.__version__}")
    print(tabulate(rows, "keys", "github", disable_numparse=True))
    if any(row["Result"] == "failed" for row in rows):
        raise SystemExit(1)


if __name__ == "__main__":
    main()
