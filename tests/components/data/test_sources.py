import io
import zipfile
from collections import Counter
from dataclasses import replace
from pathlib import Path

import pytest

from components.contract import UserError, Workspace
from components.data.benchmarks.fetaqa import FeTaQa
from components.data.benchmarks.rsat_traces import RsatTraces
from components.data.benchmarks.tabfact import TabFact
from components.data.benchmarks.wtq import Wtq
from components.data.file import File, TableFiles
from components.data.mixture import Mixture
from components.data.synthetic.builtin import Builtin
from components.formats.example_file import read_examples, write_examples
from components.stages.load import Load
from tests.support.project import SHARED, make_job, needs_shared, write_jsonl
from tests.support.server import run_mock_server

LINE = {"id": 1, "question": "Q?", "table": {"headers": ["a"], "rows": [[2.5]]}, "answer": 3}


def build_shared_source(source_class, **options):
    return source_class(url="", cache=SHARED, root=SHARED / "data", **options)


@pytest.mark.slow
@needs_shared
@pytest.mark.parametrize(
    "source_class, split, question_count",
    [
        (Wtq, "train", 1508),
        (Wtq, "dev", 204),
        (Wtq, "test", 505),
        (FeTaQa, "test", 1001),
        (TabFact, "val", 1158),
        (RsatTraces, "train", 840),
    ],
)
def test_benchmark_loads_and_round_trips(source_class, split, question_count, tmp_path):
    examples = build_shared_source(source_class, split=split).select("whole")
    assert len({example.id for example in examples}) == question_count
    write_examples(tmp_path / "examples.jsonl", examples)
    assert read_examples(tmp_path / "examples.jsonl") == examples


@pytest.mark.slow
@needs_shared
def test_benchmark_format_details():
    wtq = [
        e
        for split in ("train", "dev", "test")
        for e in build_shared_source(Wtq, split=split).select("whole")
    ]
    assert sum(isinstance(example.answer, list) for example in wtq) == 70
    assert max(len(example.evidence.rows) for example in wtq) == 753
    fetaqa = build_shared_source(FeTaQa, split="dev").select("whole")
    assert all(e.evidence.contains_citation(cell) for e in fetaqa for cell in e.gold_citations)
    assert "Laurence Olivier Award" in [
        fetaqa[0].evidence.rows[r][c] for r, c in fetaqa[0].gold_citations
    ]
    traces = build_shared_source(RsatTraces).select("train") + build_shared_source(
        RsatTraces
    ).select("validation")
    assert sum(isinstance(example.answer, list) for example in traces) == 14
    tabfact = build_shared_source(TabFact, limit=400).select("test")
    assert 170 < Counter(example.answer for example in tabfact)["entailed"] < 230
    assert len({example.evidence_id for example in tabfact}) > 120
    assert not any("\r" in cell for e in tabfact for row in e.evidence.rows for cell in row)
    with pytest.raises(UserError, match="train_split=validation"):
        build_shared_source(FeTaQa).describe_selection("train")


def test_archive_is_downloaded_once_and_failure_is_not_cached(tmp_path):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as zipped:
        questions = 'id\tutterance\tcontext\ttargetValue\nq\t"who\tcsv/1.csv\ta\\pb|c\n'
        zipped.writestr("top/data/pristine-unseen-tables.tsv", questions)
        zipped.writestr("top/csv/1.tsv", 'x\tx\n"open\tline\\nbreak \\\\n\n')
    responses = iter([(404, b""), (200, b"not a zip"), (200, archive.getvalue())])
    with run_mock_server(lambda _: next(responses)) as (url, requests):
        source = Wtq(url=f"{url}/wtq.zip", cache=tmp_path)
        before = source.describe_selection("test")
        assert not requests
        for _ in range(2):
            with pytest.raises(UserError, match="Could not download wtq.*data.path"):
                source.select("test")
        (example,) = source.select("test")
        assert source.select("test") == [example]
    assert (len(requests), source.describe_selection("test")) == (3, before)
    assert (example.question, example.answer) == ('"who', ["a|b", "c"])
    assert example.evidence.rows == [['"open', "line\nbreak \\n"]]


@pytest.mark.slow
def test_limit_is_seeded_sample():
    everything, few, more = (Builtin(limit=limit).select("test") for limit in (None, 10, 30))
    assert few != everything[:10]
    assert {e.id for e in few} < {e.id for e in more}


@pytest.mark.slow
def test_mixture_follows_weights_and_reallocates_quota(tmp_path):
    small = File(path=write_jsonl(tmp_path / "d.jsonl", [LINE | {"id": n} for n in range(10)]))

    def count_sources(limit):
        sources = {"own": small, "builtin": Builtin()}
        mixture = Mixture(sources=sources, weights={"builtin": 2}, limit=limit)
        assert mixture.select("whole") == mixture.select("whole")
        return Counter(example.source for example in mixture.select("whole"))

    assert count_sources(12) == {"file": 4, "builtin": 8}
    assert count_sources(60) == {"file": 10, "builtin": 50}


def test_max_characters_applies_before_limit(tmp_path):
    lines = [
        LINE | {"id": n, "table": {"headers": ["a"], "rows": [["x" * n]]}} for n in range(1, 41)
    ]
    path = write_jsonl(tmp_path / "d.jsonl", lines)
    own = File(path=path, max_characters=5, limit=5)
    mixed = Mixture(sources={"own": File(path=path)}, max_characters=5, limit=5)
    for source in (own, mixed):
        assert {example.id for example in source.select("whole")} == set("12345")
        assert source.describe_selection("whole") != replace(
            source, max_characters=6
        ).describe_selection("whole")


@pytest.mark.slow
@needs_shared
def test_real_study_has_disjoint_train_and_test_tables(project):
    job = make_job("exp=rsat_study_real", f"paths.data={SHARED / 'data'}")
    loads = {task.name: task.stage for task in job.tasks if task.name.endswith("_data")}
    tables = {
        name: {example.evidence_id for example in load.source.select(load.part)}
        for name, load in loads.items()
    }
    tested = tables.pop("test_data")
    assert len(tables) == 3 and not tested & set().union(*tables.values())


def test_single_file_is_split_by_table_only_for_training(tmp_path):
    lines = [LINE | {"id": n, "table": {"headers": ["a"], "rows": [[n % 30]]}} for n in range(90)]
    source = File(path=write_jsonl(tmp_path / "d.jsonl", lines))
    splits = [source.select(role) for role in ("train", "validation", "test")]
    assert [len(split) for split in splits] == [66, 6, 18]
    assert sum(len({example.evidence_id for example in split}) for split in splits) == 30
    assert len(source.select("whole")) == 90


def test_table_files_generate_questions(tmp_path):
    rows = "".join(f"item{n},{n * n}\n" for n in range(60))
    (tmp_path / "stock.csv").write_text(f"Item,Stock\n{rows}")
    train, test = (TableFiles(path=tmp_path).select(role) for role in ("train", "test"))
    assert (len(train), len(test)) == (20, 5)
    assert not {e.evidence_id for e in train} & {e.evidence_id for e in test}


def test_single_table_trains_with_split_all(tmp_path):
    path = write_jsonl(tmp_path / "d.jsonl", [LINE])
    with pytest.raises(UserError, match="train_split=all"):
        File(path=path).select("train")
    advised = File(path=path, train_split="all", split="all")
    assert [len(advised.select(role)) for role in ("train", "validation", "test")] == [1, 0, 1]


@pytest.mark.parametrize("bound", [{"limit": 5}, {"max_characters": 500}])
def test_mixture_is_sample_if_any_active_source_is_bounded(bound):
    sources = {"all": Builtin(), "some": Builtin(**bound)}
    assert Mixture(sources=sources).is_sample("whole")
    assert Mixture(sources={"all": Builtin()}, **bound).is_sample("whole")
    assert not Mixture(sources=sources, weights={"some": 0}).is_sample("whole")
    assert not Builtin(train_limit=5).is_sample("whole")


def test_directory_listing_skips_hidden_and_run_files(tmp_path, monkeypatch):
    expected = ["2024/outputs/b.txt", "a.csv"]
    skipped = ["README.txt", ".ipynb_checkpoints/a.csv", "outputs/1/results.csv", "~$a.xlsx"]
    for name in expected + skipped:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    monkeypatch.chdir(tmp_path)
    assert TableFiles(path=Path()).files("all") == list(map(Path, expected))
    assert TableFiles(path=Path("outputs")).files("all") == [Path("outputs/1/results.csv")]


@pytest.mark.parametrize("closing", ["Total,36,100", "Sum,36,100\nMean,12,33", "All,36,100"])
def test_questions_exclude_summary_rows(tmp_path, closing):
    (path := tmp_path / "t.csv").write_text(
        f"Team,Wins,Goals\nAjax,12,40\nAverage,15,38\nAZ,9,22\n{closing}\n"
    )
    examples = TableFiles(path=path, questions_per_table=40).select("whole")
    assert {row for e in examples for row, _ in e.gold_citations} == {0, 1, 2}


def list_rows(examples):
    return {tuple(row) for example in examples for row in example.evidence.rows}


@pytest.mark.parametrize("row_count, file_count", [(60, 1), (8, 5)])
def test_versions_of_one_table_share_no_row_across_splits(tmp_path, row_count, file_count):
    for index in range(file_count):
        rows = [f"item{index}x{n},{n * n}\n" for n in range(row_count)]
        (tmp_path / f"{index}.csv").write_text("".join(["Item,Stock\n", *rows]))
        (tmp_path / f"{index}_v2.csv").write_text("".join(["Item,Stock\nnew", *rows[1:]]))
    for seed in range(3):
        source = TableFiles(path=tmp_path, seed=seed)
        train, test = (list_rows(source.select(role)) for role in ("train", "test"))
        assert train and test and not train & test


def test_overlap_of_user_splits_is_counted_and_logged(tmp_path, caplog):
    def write_split(name, *row_lists):
        tables = ({"headers": ["a", "b"], "rows": rows} for rows in row_lists)
        write_jsonl(tmp_path / name, [LINE | {"id": n, "table": t} for n, t in enumerate(tables)])

    write_split("train.jsonl", [["x", 1], ["y", 2]])
    write_split("test.jsonl", [["x", 1], ["y", 2]], [["y", 2], ["z", 3]], [["w", 4]])
    stage = Load(File(path=tmp_path), "test")
    assert stage.run(Workspace(tmp_path, tmp_path))["overlap_with_train"] == 2
    assert "2 of 3 test questions" in caplog.text
    fingerprint = stage.fingerprint()
    write_split("train.jsonl", [["v", 1]])
    assert stage.fingerprint() != fingerprint
