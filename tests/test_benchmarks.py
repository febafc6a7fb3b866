import pytest

from benchmarks import generation, gpu, grpo_step, random_models


@pytest.mark.slow
def test_grpo_benchmark_gives_both_trainers_the_planned_lengths():
    arguments = "--shape tiny --workload uneven --new-tokens 16 --prompt-tokens 20 --steps 1"
    options = grpo_step.parse_options(arguments.split())
    expected = sum(random_models.generate_lengths(16, 16, is_uneven=True))
    assert expected < 16 * 16
    for name in ("footnote", "stock"):
        assert grpo_step.measure_trainer(name, options)["new_tokens"] == expected


def test_speedup_is_the_ratio_of_step_times_on_equal_token_counts():
    footnote, stock = {"step_s": 2, "new_tokens": 9}, {"step_s": 7, "new_tokens": 9}
    assert grpo_step.compute_speedup(footnote, stock) == 3.5
    with pytest.raises(SystemExit, match="not comparable"):
        grpo_step.compute_speedup(footnote, stock | {"new_tokens": 8})


def test_evaluation_benchmark_gives_the_sampler_the_planned_lengths(monkeypatch):
    token_counts = []
    monkeypatch.setattr(
        generation.Sampler, "release_memory", lambda self: token_counts.append(self.statistics)
    )
    arguments = "evaluation --shape tiny --questions 3 --new-tokens 16"
    generation.run_benchmark(generation.parse_options(arguments.split()))
    warmup_count = 2
    expected = warmup_count + sum(random_models.generate_lengths(3, 16, is_uneven=True))
    assert token_counts[0].token_count == expected


@pytest.mark.parametrize(
    "text, is_upper_limit, expected",
    [('{"ms": 7}', True, "missed"), ('{"ms": 7}', False, "met"), ("not JSON", True, "failed")],
)
def test_gpu_table_compares_a_result_with_its_target(tmp_path, text, is_upper_limit, expected):
    (tmp_path / "result.json").write_text(text)
    command = f"json.tool --compact {tmp_path / 'result.json'}"
    assert gpu.run_check(gpu.Check("", command, "ms", 6.3, is_upper_limit))["Result"] == expected
