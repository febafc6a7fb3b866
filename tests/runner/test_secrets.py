"""Credentials and terminal escapes reach no log, file, MLflow record or error message."""

import json

import pytest

from components.utils import credentials
from components.utils.credentials import redact_secrets, redact_text
from components.utils.files import read_records, write_jsonl
from components.utils.hashing import list_files
from runner.overrides import redact_override
from tests.support.server import make_chat_reply, run_mock_server

SECRET = "sk-very-secret"


@pytest.fixture(autouse=True)
def forget_secrets(monkeypatch):
    monkeypatch.setattr(credentials, "_registered_secrets", set())


def find_files_containing(directory, text):
    return [path for path in list_files(directory) if text.encode() in path.read_bytes()]


@pytest.mark.parametrize(
    "override",
    [
        "+model.extra_body={api_key:SECRET}",
        "+model.extra_body={vendor:{login:[SECRET]}}",
        "+model.extra_body.anything=SECRET",
        "+model.extra_headers.X-Custom=SECRET",
        "+model.secret_key=SECRET",
        "+model.access_key=SECRET",
        "+model.accessToken=SECRET",
        "model.api_key_env=SECRET",
        "model.api_key_env=SECRET,OTHER_KEY",
        "model.url='https://host/v1?version=2&sig=SECRET'",
        "model.url='https://host/v1?SECRET'",
        "model.url='https://user:SECRET@host/v1'",
        "+model={url:'https://host/v1?key=SECRET'}",
        "+model.extra_body={unbalanced:SECRET",
    ],
)
def test_override_is_redacted(override):
    redacted = redact_override(override.replace("SECRET", SECRET))
    assert SECRET not in redacted and redacted.startswith(override.partition("=")[0])


def test_ordinary_settings_are_not_redacted():
    config = {
        "api_key_env": "MY_API_KEY",
        "max_new_tokens": 5,
        "url": "http://host:8000/v1",
        "extra_body": {"top_k": 20, "thinking": False},
    }
    assert redact_secrets(config) == config
    sweep = "+model.extra_body.reasoning_effort=low,medium"
    assert redact_override(sweep) == sweep
    assert redact_override("grpo.kl=0,0.04") == "grpo.kl=0,0.04"
    assert redact_text("Is http://host/v1 up? Ask a@b.") == "Is http://host/v1 up? Ask a@b."


@pytest.mark.slow
def test_echoed_secrets_and_escapes_are_removed_everywhere(empty_project, capsys):
    project = empty_project
    project.monkeypatch.setenv("SERVER_KEY", f"{SECRET}-1")
    project.monkeypatch.setenv("SERVER_LOGIN", f"{SECRET}-2")
    (project.directory / "input").write_text("method\x1b[2J\x9b")
    command = [
        "+exp=echo",
        "echo.text='id\x1b]0;title\x07'",
        "+echo.options.api_key_env=SERVER_KEY",
        "+echo.options.extra_body={login:${oc.env:SERVER_LOGIN}}",
        f"+echo.options.url=http://host/v1?api-key={SECRET}-3",
    ]
    error = project.run_expecting_error(*command, "echo.failure_mode=reject")
    assert "Rejected" in error and "SERVER_KEY" in error
    assert redact_text(f"401: bad key {SECRET}-1") == "401: bad key ***"
    project.run(*command, "echo.path=input")
    terminal = error + "".join(capsys.readouterr())
    assert SECRET not in terminal and "\x1b" not in terminal
    assert not find_files_containing(project.directory, SECRET)
    assert not find_files_containing(project.directory / "outputs", "\x1b")
    assert "\x1b" not in str([run.data.tags for run in project.list_runs()]).replace(
        "\\x1b", "\x1b"
    )


@pytest.mark.parametrize("override", ["+model.api_key=", "model.extra_body.x=", "+seed=1,"])
def test_config_error_does_not_echo_a_secret(empty_project, capsys, override):
    error = empty_project.run_expecting_error(
        "+exp=echo", f"+model.secret={SECRET}", override + SECRET
    )
    assert SECRET not in error + "".join(capsys.readouterr())


def test_jsonl_escapes_c1_controls(tmp_path):
    records = [{"id": "é\x1b\x9b"}]
    write_jsonl(tmp_path / "a.jsonl", records)
    assert (tmp_path / "a.jsonl").read_text() == '{"id": "é\\u001b\\u009b"}\n'
    assert read_records(tmp_path / "a.jsonl") == records


@pytest.mark.slow
def test_served_teacher_trains_the_model_and_its_key_is_stored_nowhere(project, capsys):
    project.monkeypatch.setenv("TEACHER_KEY", SECRET)

    def write_trace(body):
        answer = body["messages"][-1]["content"].rpartition("answer: ")[2]
        steps = [{"step": "s", "cited_cells": [[0, 0]]}] * 2
        return make_chat_reply(json.dumps({"reasoning_steps": steps, "answer": answer}))

    with run_mock_server(write_trace) as (url, requests):
        project.run(
            "+exp=tiny",
            "methods=[sft]",
            "sft.max_steps=1",
            "teacher=model",
            "teacher.generator.name=m",
            f"teacher.generator.url={url}",
            "teacher.generator.api_key_env=TEACHER_KEY",
            f"++teacher.generator.extra_body={{login:{SECRET}}}",
            "paths.cache=cache",
        )
    assert requests[0]["authorization"] == f"Bearer {SECRET}"
    assert project.read_metrics()["stages"]["train_sft"]["metrics"]["examples"] == 12
    assert SECRET not in capsys.readouterr().out
    assert not find_files_containing(project.directory, SECRET)
