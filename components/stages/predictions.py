"""Reads any system's outputs from a file, in place of generating them."""

from dataclasses import dataclass
from pathlib import Path

from components.contract import Metrics, Stage, UserError, Workspace
from components.data.source import Source
from components.formats.example_file import read_stored_examples
from components.formats.predictions import parse_prediction, write_outputs
from components.utils.files import MAX_TEXT_BYTES, read_jsonl, require_file

REQUIRED_KEYS = {"id", "output"}


@dataclass
class Predictions(Stage):
    version = 1

    path: Path
    source: Source

    def __post_init__(self) -> None:
        require_file(self.path, MAX_TEXT_BYTES)

    def run(self, workspace: Workspace, examples: Path) -> Metrics:
        example_ids = {example.id for example in read_stored_examples(examples)}
        predictions, skipped_count = [], 0
        for location, line in read_jsonl(self.path):
            record = {_normalize_key(key): value for key, value in line.items()}
            if REQUIRED_KEYS - record.keys() or not isinstance(record["output"], str | None):
                raise UserError(
                    f"""{location}: expected {{"id": ..., "output": "the model's text"}}."""
                )
            prediction = parse_prediction(record)
            if prediction.id in example_ids:
                predictions.append(prediction)
            elif self.source.is_sample("whole"):
                skipped_count += 1
            else:
                raise UserError(
                    f"{location}: the data has no id '{prediction.id}' (its ids are like "
                    f"'{min(example_ids)}'). Check data, data.path and data.split."
                )
        if not predictions:
            raise UserError(
                f"{self.path} has no output for any id in the data. Check predictions and data."
            )
        write_outputs(workspace.output_directory, predictions)
        return {"outputs": len(predictions), "skipped_outside_sample": skipped_count}


def _normalize_key(key: str) -> str:
    """Accept a required key in any letter case. Other keys are the user's, and stay unchanged."""
    normalized = key.strip().lower()
    return normalized if normalized in REQUIRED_KEYS else key
