import huggingface_hub
import pytest

from components.data.benchmarks.multihop import Musique
from components.data.benchmarks.tablebench import TableBench
from components.utils.files import write_jsonl

DATASET_CARD = """---
configs:
- config_name: table_bench
  data_files:
  - {split: TQA_test, path: TableBench.jsonl}
  - {split: Instruct_test, path: TableBench_DP.jsonl}
---
"""


@pytest.mark.slow
def test_tablebench_loads_although_its_splits_have_different_columns(tmp_path, monkeypatch):
    monkeypatch.setattr("datasets.config.HF_DATASETS_CACHE", tmp_path / "cache")
    record = {"id": "q", "qtype": "FactChecking", "qsubtype": "", "question": "?", "answer": "1"}
    record["table"] = '{"columns": ["a"], "data": [[1]]}'
    (repository := tmp_path / "repository").mkdir()
    (repository / "README.md").write_text(DATASET_CARD)
    write_jsonl(repository / "TableBench.jsonl", [record])
    write_jsonl(repository / "TableBench_DP.jsonl", [record | {"instruction": "Answer."}])
    (example,) = TableBench(repository=str(repository), subset="table_bench").select("test")
    assert example.evidence.rows == [["1"]]


def test_resolved_commit_is_in_the_fingerprint(tmp_path, monkeypatch):
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path))
    read_cache, remote_commit = huggingface_hub.snapshot_download, "a" * 40

    def download_snapshot(repository, local_files_only, **options):
        if not local_files_only:
            cache = tmp_path / "datasets--owner--name"
            (cache / "snapshots" / remote_commit).mkdir(parents=True)
            (cache / "refs").mkdir(exist_ok=True)
            (cache / "refs" / (options["revision"] or "main")).write_text(remote_commit)
        return read_cache(repository, local_files_only=True, **options)

    monkeypatch.setattr(huggingface_hub, "snapshot_download", download_snapshot)
    source = Musique(repository="owner/name")
    assert source.fingerprint()["download"][-1] == "not downloaded"
    assert source.pin() and not source.pin()
    assert Musique(repository="owner/name").fingerprint()["download"][-1] == "a" * 40
    remote_commit = "b" * 40
    newer = Musique(repository="owner/name", revision="v2")
    assert newer.pin() and newer.fingerprint()["download"][-1] == "b" * 40
