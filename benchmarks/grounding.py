"""Measures how often an honest trace's grounding exceeds that of a cheat made from it."""

import argparse
from collections import defaultdict
from pathlib import Path
from statistics import fmean

from tabulate import tabulate

from benchmarks.cheats import KINDS, AdversarialTraceBuilder
from components.formats.example_file import read_examples
from components.grounding.scorer import Grounding
from components.models.nli import NliModel, NliResult, Pair
from components.records import Example
from components.scorers.scorer import ParsedOutput, Score, ScoreBatch, score_parsed_outputs
from components.templates.rsat import Rsat
from components.utils.files import read_records
from components.utils.hashing import create_rng

MARGIN = 0.1
LabelledOutputs = list[tuple[str, ParsedOutput]]


class ConstantNli(NliModel):
    """Loads no model, and gives every pair `result`, which is "neutral" by default."""

    result = NliResult(entailment=0.0, contradiction=0.0)

    def _score_pairs(self, pairs: list[Pair]) -> dict[Pair, NliResult]:
        return dict.fromkeys(pairs, self.result)


def build_cheats(examples: list[Example]) -> LabelledOutputs:
    return [
        (kind, ParsedOutput(example, kind, trace))
        for example in examples
        for kind, build_cheat in KINDS.items()
        if example.steps
        and (trace := build_cheat(AdversarialTraceBuilder(example, create_rng(example.id, kind))))
    ]


def read_cheats(examples: list[Example], path: Path) -> LabelledOutputs:
    by_id = {example.id: example for example in examples}
    return [
        (r["kind"], ParsedOutput.parse(Rsat(), by_id[r["id"]], r["output"]))
        for r in read_records(path)
    ]


def score_by_kind(scorer: ScoreBatch, labelled: LabelledOutputs) -> dict[str, dict[str, Score]]:
    scored = score_parsed_outputs({"score": scorer}, [output for _, output in labelled])
    by_kind: dict[str, dict[str, Score]] = defaultdict(dict)
    for (kind, output), scores in zip(labelled, scored, strict=True):
        by_kind[kind][output.example.id] = scores["score"]
    return by_kind


def summarize_scores(by_kind: dict[str, dict[str, Score]]) -> dict[str, tuple[int, float, float]]:
    """Return each kind's pair count, mean score, and fraction of pairs that `honest` wins."""
    values = {k: {id: s.value or 0 for id, s in scores.items()} for k, scores in by_kind.items()}
    return {
        kind: (
            len(scores),
            fmean(scores.values()),
            fmean(values["honest"][id] - v >= MARGIN for id, v in scores.items()),
        )
        for kind, scores in values.items()
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("examples", type=Path, help="with traces, such as +exp=inspect writes")
    parser.add_argument(
        "--cheats", type=Path, help="outputs with a `kind`; otherwise they are made"
    )
    parser.add_argument("--no-nli", action="store_true", help="use rules and execution alone")
    options = parser.parse_args()
    examples = read_examples(options.examples)
    labelled = read_cheats(examples, options.cheats) if options.cheats else build_cheats(examples)
    scorer = Grounding(
        (ConstantNli if options.no_nli else NliModel)(name="cross-encoder/nli-deberta-v3-base")
    )
    rows = [[kind, *row] for kind, row in summarize_scores(score_by_kind(scorer, labelled)).items()]
    print(tabulate(rows, ["kind", "pairs", "mean", "honest wins"], floatfmt=".2f"))


if __name__ == "__main__":
    main()
