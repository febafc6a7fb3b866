"""Shared fixtures. torch and MLflow are imported inside them, so that this file loads quickly."""

import os
import shutil
from functools import cache

# For the tests that import these libraries without going through the command line.
os.environ |= {"MLFLOW_DISABLE_TELEMETRY": "true", "HF_HUB_DISABLE_TELEMETRY": "1"}
os.environ.pop("MLFLOW_TRACKING_URI", None)
if not shutil.which("nvidia-smi"):
    os.environ["TRITON_INTERPRET"] = "1"  # Triton kernels then run on the CPU

import pytest
from hypothesis import settings

from components.records import Example, Table
from tests.support.project import Project

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def tokenizer():
    from tests.support import tiny

    return tiny.make_tokenizer()


@pytest.fixture(scope="session")
def policies(tmp_path_factory, tokenizer):
    """A model directory by architecture. Mistral's sliding window prevents prompt sharing."""
    from tests.support import tiny

    root = tmp_path_factory.mktemp("policies")
    options = {"llama": {}, "qwen2": {}, "qwen3": {}, "mistral": {"sliding_window": 16}}
    return {
        name: str(tiny.save_policy(root / name, tokenizer, name, **options[name]))
        for name in options
    }


@pytest.fixture(scope="session")
def tiny_nli(tmp_path_factory, tokenizer):
    from tests.support import tiny

    return str(tiny.save_nli(tmp_path_factory.mktemp("nli"), tokenizer))


@pytest.fixture(scope="session")
def get_empty_database(tmp_path_factory):
    """A function that returns an empty MLflow database, migrated once per session."""

    @cache
    def create_database():
        from mlflow import MlflowClient

        path = tmp_path_factory.mktemp("mlflow") / "mlflow.db"
        MlflowClient(f"sqlite:///{path}").search_experiments()
        return path

    return create_database


@pytest.fixture
def empty_project(tmp_path, monkeypatch, get_empty_database):
    """A project without the tiny models, for commands that load no model."""
    return Project(tmp_path, monkeypatch, get_empty_database)


@pytest.fixture
def project(empty_project, policies, tiny_nli):
    return empty_project.use_models(policies["llama"], tiny_nli)


@pytest.fixture(scope="session")
def trained_project(tmp_path_factory, get_empty_database, policies, tiny_nli):
    """A project in which `+exp=tiny` has run once. Tests copy its store, and never modify it."""
    with pytest.MonkeyPatch.context() as monkeypatch:
        project = Project(tmp_path_factory.mktemp("trained"), monkeypatch, get_empty_database)
        project.use_models(policies["llama"], tiny_nli).run("+exp=tiny")
    return project


@pytest.fixture
def stored_project(project, trained_project):
    """A project whose store already holds every stage of `+exp=tiny`."""
    project.copy_store(trained_project)
    return project


@pytest.fixture
def example():
    rows = [["Chile", "19", "Santiago"], ["Peru", "34", "Lima"], ["Bolivia", "12", "Sucre"]]
    table = Table(["Country", "Millions", "Capital"], rows)
    return Example("q1", "What is the capital of Peru?", table, "Lima")
