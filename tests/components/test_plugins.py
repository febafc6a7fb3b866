"""Plug-ins of every kind, and the manual's description of the records that they receive."""

import re
from dataclasses import fields
from importlib import import_module
from pathlib import Path

import pytest

from tests.support.project import ROOT, read_jsonl

RECORD_MODULES = [
    "records",
    "contract",
    "formats.predictions",
    "generators.generator",
    "scorers.scorer",
    "scorers.checks.judge_input",
    "search.methods",
    "search.step_scorer",
]
FULLY_DOCUMENTED = (
    "Example Table Tables Documents Trace Step ParsedOutput Score JudgeInput Workspace"
)


def test_documented_record_fields_match_dataclasses():
    text = (ROOT / "docs" / "extending.md").read_text()
    documented = {}
    for table in re.findall(r"\| Record \| Field.*?\n\n", text, re.DOTALL):
        for record, names in re.findall(r"^\| (?:`(\w+)` )?\| (`.*?`) \|", table, re.MULTILINE):
            record_fields = documented.setdefault(record or list(documented)[-1], set())
            record_fields.update(re.findall(r"\w+", names))
    classes = {
        k: v for m in RECORD_MODULES for k, v in vars(import_module(f"components.{m}")).items()
    }
    actual = {record: {field.name for field in fields(classes[record])} for record in documented}
    assert all(documented[record] <= actual[record] for record in documented)
    for record in FULLY_DOCUMENTED.split():
        assert documented[record] == actual[record], record


@pytest.mark.slow
def test_plugins_of_every_kind_run(project):
    directory = Path(__file__).with_name("every_kind")
    project.monkeypatch.syspath_prepend(directory)
    project.run(f"--config-dir={directory}", "+exp=every_kind")
    (scored,) = project.list_stored("picks")
    first, second = read_jsonl(scored / "predictions.jsonl")
    assert (first["id"], first["output"], first["method"]) == ("0-taught", "Lima", "first_1")
    assert first["step_scores"][0]["value"] == 0.25
    assert (first["scores"]["length"], first["scores"]["judge"]) == (4, 1)
    assert second["id"] == "1-taught"
    assert project.list_runs()[0].data.metrics["line_count"] == 2
