"""RSAT's three citation terms, as published."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from components.contract import PositiveInt, UserError
from components.models.nli import NliModel
from components.records import Evidence, Example, Step, Trace
from components.scorers.scorer import ParsedOutput, Score, Scorer


def average_step_scores(values: Sequence[float], label: str) -> Score:
    if not values:
        return Score(0.0, "no steps")
    return Score(fmean(values), f"{label} by step: {', '.join(f'{v:.2f}' for v in values)}")


class CitationValidity(Scorer):
    version = 1

    def score(self, example: Example, trace: Trace) -> Score:
        cited = trace.citations
        if not cited:
            return Score(0.0, "cites nothing")
        valid_count = sum(map(example.evidence.contains_citation, cited))
        return Score(valid_count / len(cited), f"{valid_count} of {len(cited)} citations exist")


@dataclass
class Parsimony(Scorer):
    version = 1

    free_cells: PositiveInt = 3
    zero_at: PositiveInt = 8

    def __post_init__(self) -> None:
        if self.zero_at <= self.free_cells:
            raise UserError(
                f"Expected zero_at > free_cells; got zero_at={self.zero_at}, "
                f"free_cells={self.free_cells}."
            )

    def score(self, example: Example, trace: Trace) -> Score:
        counts = [
            len(set(filter(example.evidence.contains_citation, step.citations)))
            for step in trace.steps
        ]
        slopes = [(self.zero_at - count) / (self.zero_at - self.free_cells) for count in counts]
        return average_step_scores([min(1.0, max(0.0, slope)) for slope in slopes], "parsimony")


@dataclass
class Faithfulness(Scorer):
    """The mean probability that a step's citations entail it. Restating any cell scores near 1."""

    version = 1

    nli: NliModel

    def get_metadata(self) -> dict[str, str]:
        return {"nli": self.nli.name}

    def __call__(self, outputs: Sequence[ParsedOutput]) -> list[Score]:
        pairs = [
            [
                (build_premise(output.example.evidence, step), step.text)
                for step in output.trace.steps
            ]
            for output in outputs
        ]
        probabilities = self.nli.score_entailment(
            pair for steps in pairs for pair in steps if all(pair)
        )
        return [
            average_step_scores(
                [probabilities[pair] if all(pair) else 0.0 for pair in steps], "entailment"
            )
            for steps in pairs
        ]


def build_premise(evidence: Evidence, step: Step) -> str:
    return " ".join(
        evidence.format_premise(cited)
        for cited in filter(evidence.contains_citation, step.citations)
    )
