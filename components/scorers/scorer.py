"""The scorer interface, and the function that applies several scorers to a batch of outputs."""

import math
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import ClassVar

from components.contract import UserError
from components.records import Citation, Example, Trace, get_item_index
from components.templates.template import ParseError, Template


@dataclass(frozen=True)
class Score:
    """A scorer's result for one output.

    Attributes:
        value: The score, or None if the output could not be scored. None is not 0.
        reason: An explanation of `value`.
        steps: One score for each step, from a scorer that checks steps separately.
        metrics: Further named values, each reported as a metric of its own.
    """

    value: float | None
    reason: str = ""
    steps: list["Score"] | None = None
    metrics: dict[str, float] = field(default_factory=dict)


@dataclass(frozen=True)
class ParsedOutput:
    """One model output for one example.

    Attributes:
        trace: The parsed `output`. It is partial or empty if `error` is set.
        error: The parse error, or None if `output` parses.
        visible_indices: The indices of the rows or documents in the prompt. None means all.
        confidence: The probability that the model assigned to its answer.
    """

    example: Example
    output: str
    trace: Trace
    error: str | None = None
    visible_indices: Collection[int] | None = None
    confidence: float | None = None

    @classmethod
    def parse(
        cls,
        template: Template,
        example: Example,
        output: str,
        visible_indices: Collection[int] | None = None,
        confidence: float | None = None,
    ) -> "ParsedOutput":
        try:
            trace, message = template.parse_with_evidence(example, output), None
        except ParseError as error:
            trace, message = error.partial, str(error)
        return cls(example, output, trace, message, visible_indices, confidence)

    def can_cite(self, citation: Citation) -> bool:
        """Return whether `citation` exists in the evidence and was visible in the prompt."""
        indices = self.visible_indices
        is_visible = indices is None or get_item_index(citation) in indices
        return is_visible and self.example.evidence.contains_citation(citation)


# Any callable of this type is a scorer. `Scorer` adds the optional hooks.
ScoreBatch = Callable[[Sequence[ParsedOutput]], Sequence[Score | float | None]]


class Scorer:
    """A subclass defines `score` for one output, or `__call__` for a batch."""

    reads_unparsed: ClassVar[bool] = False  # if False, an output with a parse error scores 0

    def __call__(self, outputs: Sequence[ParsedOutput]) -> Sequence[Score]:
        return [self.score(output.example, output.trace) for output in outputs]

    def score(self, example: Example, trace: Trace) -> Score:
        raise NotImplementedError

    def applies(self, example: Example) -> bool:
        """Return whether outputs for `example` get this score."""
        return True

    def corpus_scores(self, outputs: Sequence[ParsedOutput]) -> dict[str, float]:
        """Return corpus-level metrics, which are not means over `outputs`."""
        return {}

    def get_metadata(self) -> dict[str, str]:
        """Return the settings that scores depend on, such as a model name, for the results."""
        return {}


def collect_scorer_metadata(scorers: Mapping[str, ScoreBatch]) -> dict[str, str]:
    metadata: dict[str, str] = {}
    for scorer in scorers.values():
        if isinstance(scorer, Scorer):
            metadata |= scorer.get_metadata()
    return metadata


def score_parsed_outputs(
    scorers: Mapping[str, ScoreBatch], outputs: Sequence[ParsedOutput]
) -> list[dict[str, Score]]:
    """Return each output's scores by name, omitting scorers that do not apply to its example.

    Each entry of a score's `metrics` is returned as a further score, named `<scorer>_<entry>`.
    """
    results: list[dict[str, Score]] = [{} for _ in outputs]
    for name, scorer in scorers.items():
        options = scorer if isinstance(scorer, Scorer) else Scorer()
        indices = []
        for index, output in enumerate(outputs):
            if not options.applies(output.example):
                continue
            if output.error is None or options.reads_unparsed:
                indices.append(index)
            else:
                results[index][name] = Score(0.0, "the output does not parse")
        scores = scorer([outputs[index] for index in indices]) if indices else []
        if len(scores) != len(indices):
            raise UserError(
                f"The scorer '{name}' gave {len(scores)} scores for {len(indices)} outputs. "
                "Return one for each, with None for any that cannot be scored."
            )
        for index, score in zip(indices, map(_normalize_score, scores), strict=True):
            results[index][name] = score
            results[index] |= {f"{name}_{k}": Score(value) for k, value in score.metrics.items()}
    return results


def _normalize_score(score: Score | float | None) -> Score:
    """Return `score` as a `Score` whose value is a finite float or None."""
    score = score if isinstance(score, Score) else Score(score)
    value = score.value
    return replace(
        score, value=float(value) if value is not None and math.isfinite(value) else None
    )
