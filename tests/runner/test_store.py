"""The stage store: atomic writes, corrupt entries, pruning, and file systems that reject writes."""

import errno
import json
import os
import resource
from pathlib import Path

import pytest
from filelock import FileLock

from components.utils.stage_record import StageRecord
from runner.errors import describe_expected_error
from runner.store import MetricHistory, Store
from runner.store_command import StoreCommand
from tests.support.project import read_jsonl

CONTENT = '{"id": 1}\n{"id": 2}\n'


@pytest.fixture
def store(tmp_path):
    """A store with the entries `first` and `second`."""
    store = Store(tmp_path)
    for key in ("first", "second"):
        (store.begin_entry(key, "generate").output_directory / "outputs.jsonl").write_text(CONTENT)
        store.commit_entry(StageRecord("generate", key, 1, {}, {}, True))
    return store


def list_states(store, capsys, dry_run=False, **options):
    StoreCommand(**options).run(store, dry_run)
    header, _, *lines = capsys.readouterr().out.split("\n\n")[0].splitlines()
    columns = slice(header.index("state"), header.index("trained by"))
    return {line.split()[0]: line[columns].strip() for line in lines}


def test_unfinished_stage_keeps_only_its_checkpoints_and_curves(tmp_path):
    store = Store(tmp_path)
    workspace = store.begin_entry("key", "name")
    (workspace.output_directory / "partial").touch()
    (workspace.checkpoint_directory / "checkpoint").touch()
    directory = store.get_unfinished_directory("key")
    MetricHistory(directory).append_metrics({"loss": 1}, 1)
    with (directory / "curves.jsonl").open("a") as file:
        file.write('\n[{"name": "loss[0]')
    workspace = store.begin_entry("key", "name")
    assert not store.contains("key")
    assert os.listdir(workspace.output_directory) == []
    assert os.listdir(workspace.checkpoint_directory) == ["checkpoint"]
    history = MetricHistory(directory)
    assert [len(history.append_metrics({"loss": 1}, step)) for step in (1, 2)] == [0, 1]


@pytest.mark.parametrize(
    "name, content",
    [
        ("outputs.jsonl", CONTENT[:10]),
        ("outputs.jsonl", ""),
        ("outputs.jsonl", None),
        ("stage.json", ""),
        ("stage.json", "[]"),
        ("stage.json", None),
    ],
)
def test_corrupt_entry_is_listed_and_can_be_pruned(store, capsys, name, content):
    path = store.get_directory("first") / name
    if content is None:
        path.unlink()
    else:
        path.write_text(content)
    assert not store.contains("first") and store.contains("second")
    assert list_states(store, capsys) == {"first": "corrupt", "second": "done"}
    assert list_states(store, capsys, prune_key="first") == {"first": "removed", "second": "done"}
    assert store.list_entries() == [store.get_directory("second")]


def test_modification_of_equal_size_is_found_by_digest(store):
    (store.get_directory("first") / "outputs.jsonl").write_text(CONTENT.replace("2", "3"))
    assert store.contains("first") and not store.contains("first", compare_digests=True)


@pytest.mark.parametrize("length, is_intact", [(len(CONTENT), True), (15, False), (0, False)])
def test_entry_without_digests_is_checked_by_format(store, length, is_intact):
    """Release 0.4.0 recorded no digests."""
    directory = store.get_directory("first")
    record = json.loads((directory / "stage.json").read_text())
    del record["files"]
    (directory / "stage.json").write_text(json.dumps(record))
    os.truncate(directory / "outputs.jsonl", length)
    assert store.contains("first", compare_digests=True) == is_intact


def test_prune_days_removes_only_unused_entries(store, capsys):
    for path in store.get_directory("first").iterdir():
        os.utime(path, (0, 0))
    assert list_states(store, capsys, dry_run=True, prune_days=1)["first"] == "would be removed"
    with store.lock_entry("second"), pytest.raises(Exception, match="A stage is running"):
        list_states(store, capsys, prune_days=1)
    assert list_states(store, capsys, prune_days=1) == {"first": "removed", "second": "done"}
    assert list_states(store, capsys, prune_days=0) == {"second": "removed"}
    assert store.list_entries() == []


@pytest.mark.slow
def test_corrupt_stages_run_again_and_give_the_same_result(trained_project, stored_project):
    project = stored_project
    ((generated,), (report,)) = project.list_stored("generate_sft"), project.list_stored("report")
    outputs = (generated / "outputs.jsonl").read_text()
    (generated / "outputs.jsonl").write_text(outputs.splitlines(keepends=True)[0])
    (report / "predictions.jsonl").write_text("")
    (project.list_stored("sft")[0] / "stage.json").write_text("")
    output_directory = project.run("+exp=tiny")
    assert f"Recomputing {generated}" in (output_directory / "run.log").read_text()
    tags = project.list_runs()[0].data.tags
    recomputed = {name for name, value in tags.items() if value == "false"}
    assert recomputed == {"generate_sft.reused", "sft.reused", "report.reused"}
    expected = read_jsonl(trained_project.find_last_output() / "predictions.jsonl")
    assert read_jsonl(output_directory / "predictions.jsonl") == expected


@pytest.mark.slow
def test_read_only_store_lists_and_serves(empty_project, capsys):
    """File modes do not restrict root, so the calls that would write to the store are patched."""
    project = empty_project
    project.run("+exp=echo")

    def reject_writes(method, get_path):
        def call_unless_in_store(self, *args, **kwargs):
            if Path(get_path(self)).is_relative_to(project.directory / "store"):
                raise OSError(errno.EROFS, os.strerror(errno.EROFS), str(get_path(self)))
            return method(self, *args, **kwargs)

        return call_unless_in_store

    acquire = reject_writes(FileLock.acquire, lambda lock: lock.lock_file)
    project.monkeypatch.setattr(FileLock, "acquire", acquire)
    project.monkeypatch.setattr(Path, "touch", reject_writes(Path.touch, Path))
    assert (project.run("+exp=echo") / "summary.txt").read_text() == "hello"
    project.run("+exp=store")
    assert " done" in capsys.readouterr().out.rpartition("trained by")[2]
    error = project.run_expecting_error("+exp=echo", "echo.text=new")
    assert "Read-only file system" in error and "paths.store" in error


def test_output_directory_that_cannot_be_created_is_named(empty_project):
    (empty_project.directory / "outputs").touch()
    error = empty_project.run_expecting_error("+exp=echo")
    assert "outputs/" in error and "hydra.run.dir" in error


@pytest.mark.slow
@pytest.mark.parametrize("writer", ["python", "torch", "safetensors"])
def test_failed_write_is_reported_as_a_full_disk(tmp_path, writer):
    """A file size limit makes a write fail part of the way through, as a full disk does."""
    import torch
    from safetensors.torch import save_file

    tensors, path = {"weight": torch.zeros(2**22)}, tmp_path / "file"
    write = {
        "python": lambda: path.write_bytes(bytes(2**24)),
        "torch": lambda: torch.save(tensors, path),
        "safetensors": lambda: save_file(tensors, path),
    }[writer]
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (2**23, limits[1]))
    try:
        with pytest.raises(Exception) as error_info:
            write()
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert "The disk is full" in describe_expected_error(error_info.value)


def test_unexpected_error_keeps_its_traceback():
    assert describe_expected_error(KeyError("a bug")) is None
