"""Single runs, from the command line to the outputs and MLflow."""

import socket
from functools import partial

import pytest

from components.data.synthetic.builtin import Builtin
from components.records import Trace
from components.templates.rsat import Rsat
from tests.support.project import SHARED, make_job, needs_shared, read_jsonl, write_jsonl

pytestmark = pytest.mark.slow


def list_artifacts(project, run):
    return {artifact.path for artifact in project.mlflow.list_artifacts(run.info.run_id)}


def test_rsat_runs_end_to_end_and_again_from_the_store(trained_project, stored_project, capsys):
    methods = trained_project.read_metrics()["methods"]
    assert list(methods) == ["zero_shot", "post_hoc", "sft", "rsat"]
    assert methods["rsat"]["overall"]["answer_f1"]["n"] == 6
    assert methods["rsat"]["counts"]["unparsed"] == 6
    predictions = read_jsonl(trained_project.find_last_output() / "predictions.jsonl")
    assert [p["method"] for p in predictions if "first_pass" in p] == ["post_hoc"] * 6

    output_directory = stored_project.run("+exp=tiny")
    terminal = capsys.readouterr().out
    assert all(text in terminal for text in (str(output_directory), *methods))
    assert read_jsonl(output_directory / "predictions.jsonl") == predictions
    for project, is_reused in ((trained_project, "false"), (stored_project, "true")):
        (run,) = project.list_runs()
        tags, metrics = run.data.tags, run.data.metrics
        assert (run.info.status, tags["train_sft.reused"]) == ("FINISHED", is_reused)
        assert (run.data.params["grpo.kl"], tags["train_grpo.path"]) == ("0.04", "shared prompts")
        assert {"version.trl", "train_sft.revision", "test_data.data_hash"} <= tags.keys()
        assert metrics["rsat/checksum"] == methods["rsat"]["overall"]["checksum"]["mean"]
        assert metrics["seconds/train_grpo"] > 0
        for term in ("format", "answer_f1", "citation_validity", "faithfulness", "parsimony"):
            curve = project.mlflow.get_metric_history(run.info.run_id, f"train_grpo/reward/{term}")
            assert [point.step for point in curve] == [1, 2, 3, 4, 5]
        assert run.info.artifact_uri.startswith(project.directory.as_uri())
        assert {"config.yaml", "metrics.json", "predictions.jsonl"} <= list_artifacts(project, run)

    stored_project.run("+exp=tiny", "reward.weights.checksum=2", "dry_run=true")
    lines = {line.split()[0]: line for line in capsys.readouterr().out.splitlines() if line}
    assert lines["train_sft"].endswith("stored")
    assert lines["train_grpo"].endswith("to run")

    stored_project.run("+exp=tiny")  # a second run with the same key is compared once
    results = (stored_project.run("+exp=compare") / "results.md").read_text()
    assert len(results.splitlines()) == 4 + len(methods)


@needs_shared
def test_published_preset_runs_on_the_real_files(project, policies, tiny_nli):
    project.run(
        "+exp=rsat_qwen7b",
        f"model.name={policies['qwen2']}",
        f"nli.name={tiny_nli}",
        f"paths.data={SHARED / 'data'}",
        "data.train_split=validation",
        "data.train_limit=2",
        "data.limit=6",
        "traces.train_limit=4",
        "traces.validation_limit=2",
        "sft.epochs=1",
        "grpo.max_new_tokens=8",
        "decoding.max_new_tokens=8",
    )
    by_source = project.read_metrics()["methods"]["rsat"]["by_source"]
    assert "denotation_accuracy" in by_source["wtq"]
    assert {"corpus_bleu", "rouge_l"} <= by_source["fetaqa"].keys()
    assert "tabfact_accuracy" in by_source["tabfact"]
    assert project.read_metrics()["stages"]["train_grpo"]["facts"]["path"] == "shared prompts"


def test_score_reads_the_examples_that_inspect_writes(project, policies, tiny_nli, capsys):
    inspected = project.run("+exp=inspect", "data.limit=5", f"model.name={policies['llama']}")
    assert "[HEADER] 0: " in capsys.readouterr().out
    assert read_jsonl(inspected / "examples.jsonl")[0]["gold_citations"]
    examples = Builtin(limit=5).select("test")[:3]
    correct = [{"id": e.id, "output": Rsat().target(Trace(e.steps, e.answer))} for e in examples]
    empty = {"id": examples[0].id, "output": None, "note": "kept"}
    path = write_jsonl(project.directory / "outputs.jsonl", [*correct, empty])
    command = ["+exp=score", "data=file", f"data.path={inspected}/examples.jsonl"]
    command += [f"predictions={path}", f"nli.name={tiny_nli}"]
    scored = read_jsonl(project.run(*command) / "predictions.jsonl")[3]
    assert (scored["note"], scored["trace"], scored["scores"]["reward"]) == ("kept", None, -1)
    result = project.read_metrics()["methods"]["predictions"]
    assert result["overall"]["answer_em"]["mean"] == result["overall"]["format"]["mean"] == 0.75
    assert result["counts"]["questions_without_output"] == 2
    assert "no intervals" in capsys.readouterr().out

    shortest = min(sum(map(len, example.evidence.item_texts)) for example in examples)
    project.run(*command, f"data.max_characters={shortest}")
    assert project.read_metrics()["stages"]["outputs"]["metrics"]["skipped_outside_sample"] == 2

    write_jsonl(path, [*correct, {"id": "unknown\x1b[2J", "output": ""}])
    error = project.run_expecting_error(*command)
    assert "line 4" in error and "unknown" in error and "\x1b" not in error
    assert project.list_runs()[-1].info.status == "FAILED"


@pytest.mark.parametrize("override", ["hydra.job.chdir=true", "hydra.run.dir=."])
def test_hydra_directory_settings_keep_paths_and_artifacts(empty_project, capsys, override):
    project = empty_project
    (project.directory / "input.txt").write_text("from the working directory")
    project.run("+exp=echo", "echo.path=input.txt", override)
    assert "from the working directory" in capsys.readouterr().out
    assert project.list_stored("report")
    (run,) = project.list_runs()
    assert list_artifacts(project, run) == {"config.yaml", "metrics.json", "run.log", "summary.txt"}


def test_mlflow_name_and_length_limits_lose_nothing(empty_project):
    tracker = make_job("exp=echo").create_tracker()
    run = tracker.open_run("name", "key", "job")
    run.log_metrics("", {"pass@8": 0.5, "../a b:c//d": 1})
    run.log_params({"long": "x" * 9000, "size": 1})
    run.end_run("FAILED", "broke")
    tracker.open_run("name", "key", "job").log_params({"size": 2})
    (stored,) = empty_project.list_runs()
    assert stored.data.metrics == {"pass_at_8": 0.5, "_/a b_c/_/d": 1}
    assert (stored.data.params["size"], stored.data.tags["resumed.size"]) == ("1", "2")
    assert "footnote.error" not in stored.data.tags


@pytest.mark.parametrize("recovers_in_time", [True, False])
def test_run_survives_an_mlflow_outage(empty_project, capsys, recovers_in_time):
    """From the curve's second step, requests go to a port that refuses connections."""
    from mlflow import MlflowClient

    project, failure_count = empty_project, 0
    project.monkeypatch.setenv("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "0")
    log_batch = MlflowClient.log_batch

    def log_batch_with_outage(client, run_id, metrics=(), **entries):
        nonlocal failure_count
        is_down = not (recovers_in_time and failure_count)
        if is_down and any(metric.step == 2 for metric in metrics):
            failure_count += 1
            client = MlflowClient(f"http://127.0.0.1:{closed_socket.getsockname()[1]}")
        return log_batch(client, run_id, metrics, **entries)

    with socket.socket() as closed_socket, pytest.MonkeyPatch.context() as monkeypatch:
        closed_socket.bind(("127.0.0.1", 0))
        monkeypatch.setattr(MlflowClient, "log_batch", log_batch_with_outage)
        output_directory = project.run("+exp=echo")
    assert (output_directory / "summary.txt").read_text() == "hello"
    terminal = capsys.readouterr().out
    assert "MLflow is unreachable" in terminal
    assert ("still unreachable" not in terminal) == recovers_in_time
    if not recovers_in_time:
        project.monkeypatch.setattr("psutil.pid_exists", lambda pid: False)
        project.run("+exp=echo")
    (run,) = project.list_runs()
    get_history = partial(project.mlflow.get_metric_history, run.info.run_id)
    assert (run.info.status, run.data.metrics["length"]) == ("FINISHED", 5)
    assert sorted(point.step for point in get_history("report/loss")) == [1, 2, 3]
