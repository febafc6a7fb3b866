"""Compares citations with the gold evidence: CRAFT's citation term, precision, recall and F1."""

from collections.abc import Sequence

from components.records import Citation, Example
from components.scorers.scorer import ParsedOutput, Score, Scorer


class GoldCitationScorer(Scorer):
    """Scores the declared documents, or the steps' citations if the template declares none."""

    def applies(self, example: Example) -> bool:
        return bool(example.gold_citations)

    def __call__(self, outputs: Sequence[ParsedOutput]) -> list[Score]:
        scores = []
        for output in outputs:
            trace, gold = output.trace, set(output.example.gold_citations or [])
            cited: set[Citation] = set(
                trace.citations if trace.declared is None else trace.declared
            )
            correct_count = sum(map(output.can_cite, gold & cited))
            reason = f"{correct_count} of the {len(cited)} named are among the {len(gold)} gold"
            scores.append(Score(self.compute_value(correct_count, len(cited), len(gold)), reason))
        return scores

    def compute_value(self, correct_count: int, cited_count: int, gold_count: int) -> float:
        raise NotImplementedError


class GoldSet(GoldCitationScorer):
    """1 for exactly the gold set and 0.5 for any overlap with it, as published."""

    version = 1

    def compute_value(self, correct_count: int, cited_count: int, gold_count: int) -> float:
        if correct_count == cited_count == gold_count:
            return 1.0
        return 0.5 if correct_count else 0.0


class Precision(GoldCitationScorer):
    version = 1

    def compute_value(self, correct_count: int, cited_count: int, gold_count: int) -> float:
        return correct_count / cited_count if cited_count else 0.0


class Recall(GoldCitationScorer):
    version = 1

    def compute_value(self, correct_count: int, cited_count: int, gold_count: int) -> float:
        return correct_count / gold_count


class F1(GoldCitationScorer):
    version = 1

    def compute_value(self, correct_count: int, cited_count: int, gold_count: int) -> float:
        return 2 * correct_count / (cited_count + gold_count)
