"""TaTToo's pipeline and searches, through the command line."""

import pytest

from tests.support.project import SHARED, make_job, needs_shared, read_jsonl

pytestmark = pytest.mark.slow


def test_pipeline_runs_and_ablations_reuse_its_sft(project):
    output_directory = project.run("+exp=tiny_tattoo")
    metrics = project.read_metrics()
    assert {"beam_8", "dvts_4", "best_of_n_2", "majority_8", "greedy_1"} <= set(metrics["search"])
    assert set(metrics["steps"]["balanced"]) == {"verifier", "verifier_without_tools"}
    assert {"search.png", "search.csv", "reviews.jsonl", "report.html"} <= {
        path.name for path in output_directory.iterdir()
    }
    assert "train_grpo/reward/calibration" in project.list_runs()[0].data.metrics

    def list_pending_stages(ablation):
        job = make_job("exp=tiny_tattoo", f"+ablation={ablation}")
        return {task.name for task in job.tasks if not job.store.contains(task.key)}

    assert list_pending_stages("no_tool") & {"train_sft", "train_grpo"} == {"train_grpo"}
    assert not list_pending_stages("sft_only") & {"train_sft", "train_grpo"}


def test_model_reviews_add_their_stages(project):
    job = make_job(
        "exp=tattoo_qwen8b",
        "reviews=model",
        "model@policy=server",
        "policy.name=c",
        "expert.generator.name=a",
        "labeller.generator.name=b",
    )
    assert {"trajectories", "labels", "reviews"} <= {task.name for task in job.tasks}


@needs_shared
@pytest.mark.parametrize("template, scorer", [("tattoo", "verifier"), ("rsat", "nli")])
def test_searches_run_on_the_real_benchmarks(project, policies, tiny_nli, template, scorer):
    output_directory = project.run(
        "+exp=search",
        "data=tattoo_mix",
        f"paths.data={SHARED / 'data'}",
        "data.limit=6",
        f"template={template}",
        f"step_scorer={scorer}",
        f"nli.name={tiny_nli}",
        "search.n=[4]",
        f"model.name={policies['llama']}",
        f"policy.name={policies['llama']}",
        "template.max_prompt_tokens=700",
        "search.sampling.max_new_tokens=8",
    )
    measures = {
        name for r in read_jsonl(output_directory / "predictions.jsonl") for name in r["scores"]
    }
    assert {"accuracy", "tablebench_score", "mmqa_em", "denotation_accuracy"} <= measures
