import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from components.formats.predictions import (
    Prediction,
    ScoredPrediction,
    parse_prediction,
    read_predictions,
    serialize_prediction,
    write_predictions,
)
from components.records import Step, Trace

JSON_VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text(max_size=3),
    lambda values: st.lists(values, max_size=2) | st.dictionaries(st.text(max_size=3), values),
    max_leaves=3,
)
KEYS = ["output", "finish", "finish_reason", "evidence_shown", "confidence", "n", "method", "team"]


@settings(derandomize=True, max_examples=100)
@given(JSON_VALUES, JSON_VALUES, st.dictionaries(st.sampled_from(KEYS), JSON_VALUES))
def test_any_record_round_trips(id, output, other_fields):
    record = {"id": id, "output": output, **other_fields}
    restored = serialize_prediction(parse_prediction(record))
    assert json.dumps(restored, sort_keys=True) == json.dumps(record, sort_keys=True)


@pytest.mark.parametrize("output", ["text", "lone surrogate \ud83d"])
def test_stored_keys_become_typed_fields(output):
    record = {"id": "q", "output": output, "finish": "stop", "evidence_shown": [2], "team": "a"}
    assert parse_prediction(record) == Prediction(
        "q", output, "stop", visible_indices=[2], extra_fields={"team": "a"}
    )


def test_value_of_another_type_stays_an_extra_field():
    prediction = parse_prediction({"id": 7, "output": None, "confidence": "high"})
    assert (prediction.id, prediction.output, prediction.confidence) == ("7", "", None)


def test_scored_predictions_round_trip(tmp_path):
    trace = Trace([Step("a", [(0, 1)], "schema"), Step("b", [2])], ["x", "y"])
    predictions = [
        ScoredPrediction("q", "text", trace=trace, scores={"format": 1.0, "judge": None}),
        ScoredPrediction("r", "unparsed"),
    ]
    write_predictions(tmp_path, predictions)
    assert read_predictions(tmp_path) == predictions
    assert list(serialize_prediction(predictions[0])["trace"]) == [
        "steps", "answer", "plan", "declared"
    ]  # fmt: skip
