"""What release 0.4.0 stored must open in every later release.

`release_0_4_0.tar.xz` is a working directory written by commit 7c26409, and is never regenerated.
It holds tiny random models (`policy`, `nli`), the store and MLflow database of two `+exp=tiny` runs
named `first` and `second`, and a reply cache with one entry.
"""

import csv
import sqlite3
import tarfile
from contextlib import closing
from pathlib import Path

import pytest
import torch
from peft import PeftModel
from transformers import AutoModelForCausalLM

from components.formats.example_file import read_stored_examples
from components.generators.generator import Request, SamplingParams
from components.generators.server import Server
from footnote import Answerer
from tests.support.server import make_chat_reply, run_mock_server

ARCHIVE_PATH = Path(__file__).with_name("release_0_4_0.tar.xz")
ORIGINAL_DIRECTORY = "/tmp/footnote-0.4.0"
SFT_KEY = "76b3ed32d049a98d1b04"
GRPO_KEY = "61cc2e707f14ff264f8d"

pytestmark = pytest.mark.slow


@pytest.fixture
def release(empty_project):
    project = empty_project
    with tarfile.open(ARCHIVE_PATH) as archive:
        archive.extractall(project.directory, filter="data")
    # MLflow stores absolute artifact locations.
    with closing(sqlite3.connect(project.directory / "mlflow.db")) as database, database:
        for table, column in (("runs", "artifact_uri"), ("experiments", "artifact_location")):
            database.execute(
                f"UPDATE {table} SET {column} = replace({column}, ?, ?)",
                (ORIGINAL_DIRECTORY, str(project.directory)),
            )
    (project.directory / "towns.csv").write_text("Town,People\nAyr,46\nEly,20\n")
    return project


def test_store_lists_every_entry(release, capsys):
    release.run("+exp=store")
    lines = capsys.readouterr().out.splitlines()
    rows = {line.split()[0]: line.split() for line in lines if " done" in line}
    assert set(rows) == {path.name for path in release.directory.glob("store/v1/done/*")}
    assert (rows[SFT_KEY][1], rows[SFT_KEY][-1]) == ("train_sft", "first")
    assert (rows[GRPO_KEY][1], rows[GRPO_KEY][-1]) == ("train_grpo", "second")


def test_stored_examples_load(release):
    (directory,) = release.list_stored("test_data")
    examples = read_stored_examples(directory)
    assert len(examples) == 6
    assert all(example.evidence.rows and example.steps for example in examples)


def test_compare_reads_both_runs(release):
    with (release.run("+exp=compare") / "results.csv").open() as file:
        means = {
            (row["run"], row["method"]): float(row["mean"])
            for row in csv.DictReader(file)
            if row["measure"] == "checksum"
        }
    assert list(means) == [
        (run, method) for run in ("first", "second") for method in ("sft", "rsat")
    ]
    assert means["second", "rsat"] == pytest.approx(0.476, abs=0.001)


def test_ask_uses_the_stored_adapters(release, capsys):
    release.run("+exp=ask", f"trained={GRPO_KEY}", "nli.name=nli", "table=towns.csv", "question=?")
    output = capsys.readouterr().out
    assert "after train_grpo of 'second'" in output and "Answer: " in output


def test_documented_python_call_answers(release):
    result = Answerer.trained(SFT_KEY).ask("towns.csv", "Which town has most people?")
    assert isinstance(result.answer, str) and 0 <= result.grounding <= 1 and result.reason
    assert result.steps
    for step in result.steps:
        assert step.text and step.reason and 0 <= step.grounding <= 1
        assert set(step.cited.values()) <= {"Ayr", "46", "Ely", "20"}


def test_export_merges_the_stored_adapters(release):
    release.run("+exp=export", f"trained={GRPO_KEY}", "to=exported")
    expected = AutoModelForCausalLM.from_pretrained("policy")
    for name in ("1-sft", "2-grpo"):
        adapter_directory = f"store/v1/done/{GRPO_KEY}/adapters/{name}"
        expected = PeftModel.from_pretrained(expected, adapter_directory).merge_and_unload()
    exported = AutoModelForCausalLM.from_pretrained("exported")
    torch.testing.assert_close(exported.state_dict(), expected.state_dict())


def test_cached_reply_is_reused(release):
    request = Request([{"role": "user", "content": "What is the capital of Peru?"}])
    with run_mock_server(lambda body: make_chat_reply("a new reply")) as (url, _):
        server = Server(name="served", url=url, cache=release.directory / "cache", revision="r1")
        ((completion,),) = server.generate([request], SamplingParams(16))
    assert completion.text == "Lima"
