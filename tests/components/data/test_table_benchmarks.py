import json
from collections import Counter

import pytest

from components.data.benchmarks.mmqa import Mmqa
from components.data.benchmarks.tablebench import TableBench
from components.formats.example_file import read_examples, write_examples
from components.records import Example, Table, Trace
from components.scorers.table_benchmarks import MmqaMatch, TableBenchScore
from components.templates.tattoo import Tattoo
from tests.support.project import SHARED, needs_shared, write_jsonl


def compute_score(scorer, gold, prediction, source="mmqa", subtype=""):
    example = Example("q", "?", Table(["a"], []), gold, source, metadata={"subtype": subtype})
    return scorer.score(example, Trace([], prediction)).value


@pytest.mark.parametrize(
    "subtype, gold, prediction, expected",
    [
        ("", "20.3", "203", 0),
        ("", "203", "20.3", 0),
        ("", "20.3", "20.33", 1),
        ("", "20", "20.3", 0),
        ("", "-5", "5", 0),
        ("", "7700143", "7,700,143", 1),
        ("", "38.07%", "38.07", 1),
        ("", "Real Betis, Real Madrid B", "real betis", 0.5),
        ("", "oman", "oman, qatar, iraq, iran", 0.25),
        ("CorrelationAnalysis", "Positive correlation, 0.94", "positive correlation, 0.9", 1),
        ("TrendForecasting", "100", "111", 0),
        ("ImpactAnalysis", "100", "101", 0),
        ("CausalAnalysis", "it rises with age", "it rises", 2 / 3),
    ],
)
def test_tablebench_measures(subtype, gold, prediction, expected):
    source = "tablebench_da" if subtype else "tablebench_nr"
    assert compute_score(TableBenchScore([]), gold, prediction, source, subtype) == pytest.approx(
        expected
    )


def test_mmqa_measures():
    assert compute_score(MmqaMatch([], partial=False), "Koby, 37.0", "37, Koby") == 1
    assert compute_score(MmqaMatch([], partial=False), ["a", "b"], "a") == 0
    assert compute_score(MmqaMatch([], partial=True), ["x", "y"], "x") == pytest.approx(2 / 3)


@pytest.mark.slow
@needs_shared
def test_real_gold_answers_pass_their_scorers(tmp_path):
    tablebench = TableBench(repository="", root=SHARED / "data").select("test")
    mmqa = Mmqa(repository="", root=SHARED / "data").select("test")
    assert len({e.id for e in tablebench}) == len(tablebench) == 635 - 43
    assert Counter(len(e.evidence.items) for e in mmqa) == {2: 155, 3: 1}
    assert len({e.id for e in mmqa}) == 156
    for scorer, examples in ((TableBenchScore([]), tablebench), (MmqaMatch([], False), mmqa)):
        assert {scorer.score(e, Trace([], e.answer)).value for e in examples} == {1}
    write_examples(tmp_path / "e.jsonl", mmqa)
    assert read_examples(tmp_path / "e.jsonl") == mmqa


def test_mmqa_hub_layout_numbers_rows_across_tables(tmp_path):
    tables = [{"table_columns": ["id", "n"], "table_content": [[1, None]]}] * 2
    table = json.dumps({"table_names": ["a", "b"], "tables": tables})
    path = write_jsonl(
        tmp_path / "test.jsonl", [{"question": "?", "answer": "['x', 2]", "table": table}]
    )
    (example,) = Mmqa(repository="", path=path).select("whole")
    assert example.answer == ["x", "2"]
    assert "[TITLE] b\n[HEADER] 0: id | 1: n\n[ROW 1] 1 | " in Tattoo().task(example, [0, 1])
