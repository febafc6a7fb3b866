"""A model's output for one example and its scores, as a record and as a line of JSON Lines."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields, replace
from functools import cache
from pathlib import Path
from typing import Any, NotRequired, TypedDict, get_type_hints

from pydantic import TypeAdapter, ValidationError

from components.records import Step, Trace
from components.utils.files import read_jsonl, write_jsonl

OUTPUTS_FILE = "outputs.jsonl"  # predictions before scoring
PREDICTIONS_FILE = "predictions.jsonl"  # and after it

JSON_KEYS = {"finish_reason": "finish", "visible_indices": "evidence_shown"}


class StepResult(TypedDict):
    value: float | None
    reason: str
    type: NotRequired[str | None]  # the step's kind, in a search's scores


@dataclass
class Scoring:
    """What the score stage adds to an output. The keys are the scorers' names."""

    trace: Trace | None = None  # None if the output does not parse
    scores: dict[str, float | None] = field(default_factory=dict)
    reasons: dict[str, str] = field(default_factory=dict)
    by_step: dict[str, list[StepResult]] = field(default_factory=dict)


@dataclass
class Prediction:
    """One output. A field that is None does not apply, and is not stored."""

    id: str = ""
    output: str = ""
    finish_reason: str | None = None  # "stop", "length", or "too_long" if no prompt fitted
    method: str | None = None
    visible_indices: list[int] | None = None  # the items in the prompt, if it was truncated
    first_pass: str | None = None  # the free reasoning that a post-hoc output rewrites
    answer_probability: float | None = None  # of a verifier's label
    confidence: float | None = None  # the fraction of a vote's samples that gave this answer

    # The fields of a search.
    search: str | None = None
    n: int | None = None
    policy_tokens: int | None = None
    verifier_tokens: int | None = None
    scored_steps: dict[str, int] | None = None  # the count of "all", and of each error type
    step_scores: list[StepResult] | None = None
    table_reward: float | None = None
    reasoning_reward: float | None = None

    # A user's own fields, and any field above whose stored value has another type.
    extra_fields: dict[str, Any] = field(default_factory=dict)


@dataclass
class ScoredPrediction(Scoring, Prediction):
    """An output and its scores."""


@cache
def _get_field_validators() -> dict[str, TypeAdapter[Any]]:
    types = get_type_hints(Prediction)
    return {name: TypeAdapter(types[name]) for name in types if name != "extra_fields"}


def parse_prediction(record: Mapping[str, Any]) -> Prediction:
    """Convert `record`, so that `serialize_prediction` returns every one of its fields."""
    extra_fields = dict(record)
    values: dict[str, Any] = {"id": str(record["id"])}
    for name, validator in _get_field_validators().items():
        key = JSON_KEYS.get(name, name)
        if record.get(key) is None:
            continue
        try:
            validator.validate_python(record[key], strict=True)
        except ValidationError:
            continue
        values[name] = extra_fields.pop(key)
    return Prediction(**values, extra_fields=extra_fields)


def parse_scored_prediction(record: Mapping[str, Any]) -> ScoredPrediction:
    prediction = parse_prediction(record)
    scoring = {
        f.name: prediction.extra_fields.pop(f.name) for f in fields(Scoring) if f.name in record
    }
    scoring["trace"] = scoring["trace"] and _parse_trace(scoring["trace"])
    return ScoredPrediction(**vars(prediction), **scoring)


def serialize_prediction(prediction: Prediction) -> dict[str, Any]:
    values = {name: getattr(prediction, name) for name in _get_field_validators()}
    record = {JSON_KEYS.get(name, name): v for name, v in values.items() if v is not None}
    record |= prediction.extra_fields
    if isinstance(prediction, ScoredPrediction):
        record |= {f.name: getattr(prediction, f.name) for f in fields(Scoring)}
        record["trace"] = prediction.trace and serialize_trace(prediction.trace)
    return record


def serialize_trace(trace: Trace) -> dict[str, Any]:
    record = vars(trace) | {"steps": [vars(step) for step in trace.steps]}
    return {name: value for name, value in record.items() if name != "query" or value is not None}


def _parse_trace(record: dict[str, Any]) -> Trace:
    return replace(Trace(**record), steps=[_parse_step(step) for step in record["steps"]])


def _parse_step(record: dict[str, Any]) -> Step:
    citations = [tuple(c) if isinstance(c, list) else c for c in record["citations"]]
    return Step(record["text"], citations, record.get("kind"))


def read_outputs(directory: Path) -> list[Prediction]:
    return [parse_prediction(record) for _, record in read_jsonl(directory / OUTPUTS_FILE)]


def write_outputs(directory: Path, predictions: Iterable[Prediction]) -> None:
    write_jsonl(directory / OUTPUTS_FILE, map(serialize_prediction, predictions))


def read_predictions(directory: Path) -> list[ScoredPrediction]:
    return [parse_scored_prediction(r) for _, r in read_jsonl(directory / PREDICTIONS_FILE)]


def write_predictions(directory: Path, predictions: Iterable[ScoredPrediction]) -> None:
    write_jsonl(directory / PREDICTIONS_FILE, map(serialize_prediction, predictions))
