"""Measures how often the NLI judge passes a correct trace and flags its perturbed copies."""

import argparse
from collections import Counter
from itertools import cycle
from pathlib import Path

import yaml
from tabulate import tabulate

from benchmarks.judge_traces import (
    JudgeTestCase,
    build_builtin_case,
    build_musique_case,
    build_perturbations,
)
from components.data.benchmarks.multihop import Musique
from components.data.synthetic.builtin_multihop import BuiltinMultiHop
from components.judges.judge import Judge
from components.judges.nli import NliJudge
from components.models.nli import NliModel
from components.scorers.scorer import ParsedOutput
from components.templates.craft import TAGS, Craft
from components.utils.hashing import create_rng

TEMPLATE = Craft(tags=list(TAGS))


def build_cases(pairs: int, is_development: bool, musique: Path | None) -> list[JudgeTestCase]:
    if musique:
        source = Musique(repository="", path=musique, limit=pairs, train_limit=pairs)
        examples = source.select("train" if is_development else "test")
        return [build_musique_case(example, examples[n - 1]) for n, example in enumerate(examples)]
    pattern = "development_*.yaml" if is_development else "held_out.yaml"
    files = sorted((Path(__file__).parent / "wordings").glob(pattern))
    wordings = cycle([yaml.safe_load(path.read_text()) for path in files])
    builtin = BuiltinMultiHop(distractors=4, limit=pairs, train_limit=pairs)
    examples = builtin.select("train" if is_development else "test")
    return [
        build_builtin_case(example, next(wordings), create_rng(example.id)) for example in examples
    ]


def measure_judge(
    judge: Judge, cases: list[JudgeTestCase], show_misses: bool = False
) -> list[list[str]]:
    """Judge each correct trace and one perturbation for each check, cycling through the kinds."""
    labelled = []
    for number, case in enumerate(cases):
        labelled.append(("correct", "", case.example, case.correct))
        for check, perturbed in build_perturbations(case, create_rng(case.example.id)).items():
            kind = list(perturbed)[number % len(perturbed)]
            labelled.append((check, kind, case.example, perturbed[kind]))
    outputs = [
        ParsedOutput.parse(TEMPLATE, example, spec.format_output())
        for _, _, example, spec in labelled
    ]
    verdicts = judge.get_verdicts(outputs, TEMPLATE.checks)
    correct_counts: Counter[str] = Counter()
    total: Counter[str] = Counter()
    for (label, kind, example, spec), verdict in zip(labelled, verdicts, strict=True):
        if label == "correct":
            outcomes = {f"correct, passes {check}": v.value == 1 for check, v in verdict.items()}
            outcomes["correct, passes all"] = all(outcomes.values())
        else:
            is_flagged = verdict[label].value == 0
            outcomes = {f"{label} flagged": is_flagged, f"{label} flagged: {kind}": is_flagged}
        total.update(outcomes.keys())
        correct_counts.update(name for name, is_correct in outcomes.items() if is_correct)
        if show_misses and not all(outcomes.values()):
            reasons = [f"{check}: {v.reason}" for check, v in verdict.items() if not v.value]
            print(f"{label} {kind} {example.question}\n{spec.format_output()!r}\n{reasons}\n")
    return [
        [name, f"{correct_counts[name]}/{n}", f"{correct_counts[name] / n:.0%}"]
        for name, n in sorted(total.items())
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pairs", type=int, default=120, help="for each check")
    parser.add_argument(
        "--musique", type=Path, help="MuSiQue's directory, in place of builtin data"
    )
    parser.add_argument("--development", action="store_true", help="its set, showing the misses")
    options = parser.parse_args()
    judge = NliJudge(NliModel(name="cross-encoder/nli-deberta-v3-base"))
    cases = build_cases(options.pairs, options.development, options.musique)
    print(
        tabulate(measure_judge(judge, cases, options.development), ["traces", "count", "fraction"])
    )


if __name__ == "__main__":
    main()
