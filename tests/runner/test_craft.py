"""CRAFT's variants and baselines, and templates on the other kind of evidence."""

import pytest

from tests.support.project import SHARED, needs_shared
from tests.support.server import make_chat_reply, run_mock_server

pytestmark = pytest.mark.slow

SHORT = ["methods=[craft]", "sft.max_steps=1", "grpo.max_steps=1", "data.limit=4"]


@pytest.fixture(scope="module")
def shared_store(tmp_path_factory):
    """The variants differ only in their template, so they share the stages that load the data."""
    return tmp_path_factory.mktemp("store")


@needs_shared
@pytest.mark.parametrize("variant", ["v1", "v2", "v3", "v4", "v5"])
def test_variant_trains_on_the_real_files(project, shared_store, variant):
    data = ["data=craft_mix", f"paths.data={SHARED / 'data'}", "template.max_prompt_tokens=3000"]
    project.run(
        "+exp=tiny_craft", f"template={variant}", f"paths.store={shared_store}", *data, *SHORT
    )
    metrics = project.read_metrics()
    assert metrics["stages"]["train_grpo"]["metrics"]["steps_with_advantages"] == 1
    by_source = metrics["methods"]["craft"]["by_source"]
    official = {name for name in by_source if "official_f1" in by_source[name]}
    assert official == {"hotpotqa", "2wiki", "musique"}
    assert ("judge" in metrics["scored_with"]) == (variant != "v5")


@pytest.mark.parametrize("overrides", [["data=builtin", "template=v1"], ["template=rsat"]])
def test_template_trains_on_the_other_kind_of_evidence(project, overrides):
    project.run("+exp=tiny_craft", *overrides, *SHORT)
    assert project.read_metrics()["stages"]["train_sft"]["metrics"]["examples"] == 12


def test_table_teacher_rejects_documents_before_any_model_runs(project):
    assert "teacher=given" in project.run_expecting_error("+exp=tiny", "data=builtin_multihop")
    assert not project.list_stored("generate_zero_shot")


def test_api_baseline_scores_served_replies(empty_project):
    with run_mock_server(lambda _: make_chat_reply("<answer>Ann</answer>")) as (url, _):
        server = ["model.name=api", f"model.url={url}", "paths.cache=cache"]
        data = ["data=builtin_multihop", "data.limit=3", "template=v5"]
        empty_project.run("+exp=craft_api", *server, *data)
    assert empty_project.read_metrics()["methods"]["zero_shot"]["overall"]["format"]["mean"] == 1
