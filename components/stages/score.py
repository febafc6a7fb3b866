"""Scores outputs with every scorer. An output that does not parse scores 0 and stays counted."""

from dataclasses import dataclass
from pathlib import Path

from components.contract import Metrics, Stage, Workspace
from components.formats.predictions import (
    Prediction,
    ScoredPrediction,
    StepResult,
    read_outputs,
    write_predictions,
)
from components.scorers.scorer import (
    ParsedOutput,
    Score,
    ScoreBatch,
    collect_scorer_metadata,
    score_parsed_outputs,
)
from components.stages.removal import read_audit_scores
from components.templates.template import Template


@dataclass
class ScoreStage(Stage):
    key_name = "Score"
    version = 2
    is_method = True

    template: Template
    scorers: dict[str, ScoreBatch]

    def run(
        self, workspace: Workspace, examples: Path, outputs: Path, audit: Path | None = None
    ) -> Metrics:
        examples_by_id = {example.id: example for example in self.template.read_examples(examples)}
        predictions = read_outputs(outputs)
        parsed_outputs = [
            ParsedOutput.parse(
                self.template,
                examples_by_id[prediction.id],
                prediction.output,
                prediction.visible_indices,
                prediction.answer_probability,
            )
            for prediction in predictions
        ]
        all_scores = score_parsed_outputs(self.scorers, parsed_outputs)
        audit_scores = read_audit_scores(audit) if audit else {}
        scored = [
            _attach_scores(prediction, parsed, scores | audit_scores.get(prediction.id, {}))
            for prediction, parsed, scores in zip(
                predictions, parsed_outputs, all_scores, strict=True
            )
        ]
        write_predictions(workspace.output_directory, scored)
        workspace.is_final = not any(None in prediction.scores.values() for prediction in scored)
        workspace.metadata |= collect_scorer_metadata(self.scorers)
        return {"outputs": len(scored), "unparsed": sum(p.trace is None for p in scored)}


def _attach_scores(
    prediction: Prediction, parsed: ParsedOutput, scores: dict[str, Score]
) -> ScoredPrediction:
    return ScoredPrediction(
        **vars(prediction),
        trace=None if parsed.error else parsed.trace,
        scores={name: score.value for name, score in scores.items()},
        reasons={name: score.reason for name, score in scores.items()},
        by_step={
            name: [StepResult(value=step.value, reason=step.reason) for step in score.steps]
            for name, score in scores.items()
            if score.steps
        },
    )
