"""Intervals, and the comparison of runs."""

import csv
from dataclasses import replace
from random import Random

import pytest
from scipy import stats

from components.contract import RunInfo
from components.data.synthetic.builtin import Builtin
from components.formats.example_file import write_examples
from components.formats.predictions import ScoredPrediction, write_predictions
from components.reports.compare import Compare
from components.reports.intervals import compute_confidence_interval
from components.reports.runs import RunResult
from components.reports.summary import summarize_predictions
from components.utils.files import write_json


def test_interval_is_students_t_and_ignores_repeats_within_a_cluster():
    values = [Random(n).gauss() for n in range(12)]
    clusters = list(map(str, range(12)))
    expected = stats.ttest_1samp(values, 0).confidence_interval()
    for repeats in (1, 5):
        interval = compute_confidence_interval(values * repeats, clusters * repeats)
        assert (interval["low"], interval["high"]) == pytest.approx(tuple(expected))
    assert compute_confidence_interval(values, ["one"] * 12)["low"] is None


def test_proportion_of_one_has_a_nonzero_interval():
    interval = compute_confidence_interval([1] * 40, list(map(str, range(40))), is_proportion=True)
    assert (interval["low"], interval["high"]) == (pytest.approx(0.91, abs=0.01), 1)


def make_finished_run(directory, name, shift, examples=None, **fields):
    examples = examples or Builtin(limit=20).select("test")
    directory = directory / f"run{len(list(directory.iterdir()))}"
    directory.mkdir()
    predictions = [
        ScoredPrediction(e.id, method="rsat", scores={"answer_f1": f1})
        for e in examples
        for f1 in [Random(e.id).random() / 2 + shift]
    ]
    summary = summarize_predictions(predictions, {e.id: e for e in examples}, {"answer_f1": None})
    write_examples(directory / "examples.jsonl", examples)
    write_predictions(directory, predictions)
    write_json(directory / "metrics.json", {"methods": {"rsat": summary}})
    return RunInfo(name, "FINISHED", output_directory=directory, **{"seed_group": name} | fields)


@pytest.mark.slow
def test_differences_are_paired_and_failed_runs_are_shown(tmp_path):
    runs = [
        make_finished_run(tmp_path, "full", 0, parameters=1, curve={1: 0.1, 2: 0.3}),
        make_finished_run(tmp_path, "=a_b|$c$", 0.01, parameters=7, curve={1: 0.2}),
        RunInfo("broken", "FAILED", "out of memory\x1b[2J"),
    ]
    text = Compare(curve="reward").write_comparison(runs, tmp_path)
    assert "+0.010 [+0.01, +0.01]" in text  # unpaired, the interval would be far wider
    assert "broken: FAILED. out of memory" in text
    assert "broken: FAILED" in (tmp_path / "comparison.md").read_text()
    assert r"=a_b\|$c$" in (tmp_path / "results.md").read_text()
    assert r"=a\_b|\$c\$" in (tmp_path / "results.tex").read_text()
    (row,) = csv.DictReader((tmp_path / "ablations.csv").read_text().splitlines())
    assert (row["run"], float(row["mean"])) == ("'=a_b|$c$", pytest.approx(0.01))
    assert "\x1b" not in text + (tmp_path / "comparison.md").read_text()
    assert {path.name for path in tmp_path.glob("*.png")} == {"by_size.png", "reward_curves.png"}


@pytest.mark.parametrize("table_count", [4, 5])
def test_missing_intervals_are_explained(tmp_path, table_count):
    run = make_finished_run(tmp_path, "run", 0, Builtin(limit=table_count).select("test"))
    assert ("no intervals" in Compare(curve="reward").write_comparison([run], tmp_path)) == (
        table_count < 5
    )


def test_runs_on_different_test_sets_are_in_separate_tables(tmp_path):
    edited = [replace(example, answer="other") for example in Builtin(limit=20).select("test")]
    runs = [make_finished_run(tmp_path, "a", 0), make_finished_run(tmp_path, "b", 0.1, edited)]
    assert "2 different test sets" in Compare(curve="reward").write_comparison(runs, tmp_path)
    assert len(list(tmp_path.glob("results_*.csv"))) == 2
    assert not list(tmp_path.glob("ablations*"))


def test_seeds_are_averaged(tmp_path):
    runs = [make_finished_run(tmp_path, f"seed={n}", n / 10, seed_group="same") for n in range(3)]
    Compare(curve="reward").write_comparison(runs, tmp_path)
    (row,) = csv.DictReader((tmp_path / "seeds.csv").read_text().splitlines())
    assert float(row["mean"]) == pytest.approx(
        RunResult(**vars(runs[1])).methods["rsat"]["answer_f1"]["mean"]
    )
    assert float(row["high"]) - float(row["mean"]) == pytest.approx(0.2484, abs=1e-3)
