import json
import shutil
from dataclasses import replace

import pytest

from components.formats.predictions import ScoredPrediction
from components.records import Step, Trace
from components.templates.craft import Craft
from tests.support.project import read_jsonl, write_jsonl
from tests.support.reports import build_ledger_prediction, run_report


def report_confidences(directory, example, outcomes):
    """Return the confidence table of metrics.json for (confidence, answer_em) pairs, or None."""
    examples = [replace(example, id=str(index)) for index in range(len(outcomes))]
    predictions = [
        ScoredPrediction(
            e.id, confidence=confidence, trace=Trace([], "a"), scores={"answer_em": em}
        )
        for e, (confidence, em) in zip(examples, outcomes, strict=True)
    ]
    output_directory = run_report(directory, examples, predictions)
    table = json.loads((output_directory / "metrics.json").read_text()).get("confidence")
    assert (output_directory / "confidence.png").exists() == bool(table)
    assert ("withheld" in (output_directory / "summary.txt").read_text()) == bool(table)
    return table and {k: (v["answered"]["mean"], v["accuracy"]["mean"]) for k, v in table.items()}


@pytest.mark.slow
def test_accuracy_is_reported_for_each_confidence_threshold(tmp_path, example):
    outcomes = [(1.0, 1), (1.0, 1), (0.5, 1), (0.5, 0), (None, 0)]
    assert report_confidences(tmp_path, example, outcomes) == {
        "sql_1": (0.4, 1.0),
        "sql_0.5": (0.8, 0.75),
        "sql_none": (1.0, 0.6),
    }


@pytest.mark.slow
def test_continuous_confidences_are_reported_by_decile(tmp_path, example):
    table = report_confidences(tmp_path, example, [(n / 100, n >= 50) for n in range(100)])
    assert [answered for answered, _ in table.values()] == [n / 10 for n in range(1, 11)]
    assert table["sql_0.5"] == (0.5, 1.0)


def test_outputs_without_confidence_get_no_table(tmp_path, example):
    assert report_confidences(tmp_path, example, [(None, 1), (None, 0)]) is None


@pytest.mark.slow
@pytest.mark.parametrize("template", [None, Craft(tags=["answer"])], ids=["rows", "documents"])
def test_long_shared_table_is_embedded_once_and_abridged(tmp_path, template):
    example, prediction = build_ledger_prediction()
    if template:
        prediction.trace = replace(prediction.trace, steps=[Step("s", [*range(3001, 5001)])])
    ids = ["a", "b", "c"]
    output_directory = run_report(
        tmp_path,
        [replace(example, id=id) for id in ids],
        [replace(prediction, id=id) for id in ids],
        template,
    )
    page = (output_directory / "report.html").read_text()
    summary = (output_directory / "summary.txt").read_text()
    assert (page.count("order3049"), page.count("order3050")) == (1, 0)
    assert len(page) < 30_000 and len(summary) < 3_000
    assert "; and 1,992 more\n     verified: executed\n" in summary
    assert f"Query: {prediction.trace.query}\n" in summary


@pytest.mark.slow
def test_trained_trace_reaches_scores_summary_and_viewer(project, policies):
    policy = shutil.copytree(policies["llama"], project.directory / "policy")
    (policy / "generation_config.json").write_text('{"eos_token_id": 2}')  # and no other
    step = {"step": "It is Lima.", "cited_cells": [[0, 1]]}
    (project.directory / "data").mkdir()
    for split, numbers in (("train", range(4)), ("test", range(4, 6))):
        records = [
            {
                "id": f"q{n}",
                "question": "What is the capital of Peru?",
                "table": {"headers": ["Country", "Capital"], "rows": [["Peru", "Lima"], [n, n]]},
                "answer": "Lima",
                "reasoning_trace": [step],
            }
            for n in numbers
        ]
        write_jsonl(project.directory / "data" / f"{split}.jsonl", records)
    output_directory = project.run(
        *["+exp=tiny", "data=file", "data.path=data", "teacher=given", "methods=[sft]"],
        *[f"model.name={policy}", "decoding.max_new_tokens=80", "sft.lora=null"],
        *["sft.max_steps=80", "sft.checkpoint_every=80", "sft.learning_rate=0.02"],
    )
    prediction = read_jsonl(output_directory / "predictions.jsonl")[0]
    assert prediction["trace"]["steps"][0]["citations"] == [[0, 1]]
    assert len(prediction["by_step"]["grounding"]) == 1
    means = project.read_metrics()["methods"]["sft"]["overall"]
    assert [means[name]["mean"] for name in ("format", "answer_em", "citation_validity")] == [1] * 3
    assert (
        "1. It is Lima.\n     cites [0, 1] Lima" in (output_directory / "summary.txt").read_text()
    )
    assert (
        '"text":"It is Lima.","citations":[[0,1]]' in (output_directory / "report.html").read_text()
    )
