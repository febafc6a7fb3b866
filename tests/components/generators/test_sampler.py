import re
from dataclasses import replace

import pytest
import torch
from transformers import AutoModelForCausalLM, TopKLogitsWarper, TopPLogitsWarper

from components.contract import UserError
from components.generators.engine import pool_decoder
from components.generators.engine.attention import PaddedDecodeAttention
from components.generators.engine.options import SamplerOptions
from components.generators.engine.sampler import Sampler
from components.generators.engine.sequence import SequenceGroup
from components.generators.engine.token_sampling import sample_tokens
from components.generators.generator import SamplingParams, Tool
from components.generators.local import LocalModel
from components.models.prefix_tree import uses_prefix_attention
from tests.support.sampling import (
    GROUPS,
    QUESTIONS,
    assert_logprobs_match_model,
    build_request,
    get_token_ids,
    load_adapted_model,
    negate_adapter,
    record_pass_sizes,
)


@pytest.fixture
def model(policies):
    return LocalModel(name=policies["llama"], device="cpu")


def find_longest_completion(model, max_new_tokens=40):
    """Return the question with the longest greedy completion, and that completion."""
    results = model.generate(list(map(build_request, QUESTIONS)), SamplingParams(max_new_tokens))
    completions = {question: group[0] for question, group in zip(QUESTIONS, results, strict=True)}
    return max(completions.items(), key=lambda item: len(item[1].text))


@pytest.mark.parametrize("model_type", ["llama", "qwen2", "qwen3", "mistral"])
def test_greedy_output_equals_generate(policies, model_type):
    model = LocalModel(name=policies[model_type], device="cpu", batch_size=4)
    requests = list(map(build_request, QUESTIONS))
    results = model.generate(requests, SamplingParams(max_new_tokens=50))
    reference = AutoModelForCausalLM.from_pretrained(policies[model_type])
    for request, (completion,) in zip(requests, results, strict=True):
        input_ids = torch.tensor([model.chat.encode_prompt(request.messages)])
        expected = reference.generate(
            input_ids, attention_mask=torch.ones_like(input_ids), do_sample=False, max_new_tokens=50
        )
        assert completion.token_ids == expected[0, input_ids.shape[1] :].tolist()
    assert len({len(completion.token_ids) for (completion,) in results}) > 2
    assert uses_prefix_attention(model.sampler.model) == (model_type != "mistral")


@pytest.mark.parametrize("dtype", ["float32", "bfloat16"])
def test_logprobs_follow_adapter_updates_and_no_weight_changes(policies, dtype):
    model, chat = load_adapted_model(policies["qwen2"], dtype)
    original = {name: weight.clone() for name, weight in model.state_dict().items()}
    sampler = Sampler(model, chat, SamplerOptions())
    for _ in range(2):
        results = sampler.sample(GROUPS, SamplingParams(40, temperature=0.7))
        assert_logprobs_match_model(model, GROUPS, results, 0.7)
        negate_adapter(model)
        sampler.invalidate_cache()
    assert model.training
    torch.testing.assert_close(model.state_dict(), original, rtol=0, atol=0)
    assert {p.dtype for p in model.parameters() if p.requires_grad} == {torch.float32}


@pytest.mark.parametrize(
    "options",
    [
        SamplerOptions(batch_size=2),
        SamplerOptions(batch_tokens=200),
        SamplerOptions(batch_tokens=1),
    ],
)
def test_samples_do_not_depend_on_the_batch_limits(policies, options):
    model, chat = load_adapted_model(policies["qwen3"])
    params = SamplingParams(30, temperature=1.0)
    expected = get_token_ids(Sampler(model, chat, SamplerOptions()).sample(GROUPS, params))
    assert get_token_ids(Sampler(model, chat, options).sample(GROUPS, params)) == expected


def test_sample_ignores_other_requests_and_the_checkpoints_top_k(model):
    params, request = SamplingParams(20, temperature=1.0), build_request("Who?", samples=6, seed=3)
    alone = model.generate([request], params)
    batched = model.generate([build_request(QUESTIONS[5], samples=2), request], params)
    assert get_token_ids(alone) == get_token_ids(batched[1:])
    assert len({completion.text for completion in alone[0]}) == 6


def test_finished_sequence_is_replaced_at_once(model):
    model = replace(model, batch_size=3, speculation=False)
    sizes = record_pass_sizes(model.sampler.model)
    groups = [SequenceGroup([token_id] * 10, [token_id]) for token_id in range(3, 12)]
    model.sampler.sample(groups, SamplingParams(40, temperature=1.0))
    last_prefill = max(index for index, size in enumerate(sizes) if size >= 10)
    assert {size for size in sizes[:last_prefill] if size < 10} == {3}


def test_common_prefixes_are_computed_once_within_and_across_calls(model):
    sampler = replace(model, speculation=False).sampler
    sizes, params = record_pass_sizes(sampler.model), SamplingParams(9, temperature=1.0)
    groups = [SequenceGroup([7] * 100 + [token_id] * 5, [0, 1, 2]) for token_id in (8, 9)]
    results = sampler.sample(groups, params)
    completions = [completion.token_ids for group in results for completion in group]
    assert sum(sizes) == 100 + 2 * 5 + sum(len(token_ids) - 1 for token_ids in completions)

    sizes.clear()
    continued = [SequenceGroup(groups[1].prompt + completions[-1], [0])]
    results = sampler.sample(continued, replace(params, max_new_tokens=1))
    assert sizes == [1]
    assert_logprobs_match_model(sampler.model, continued, results, 1.0)


@pytest.mark.parametrize("temperature", [0.0, 0.2])
@pytest.mark.parametrize("pattern", [None, r'(\{"step": "[a-z]{1,9}", "cells": \[\d\]\} ){3}'])
def test_speculation_saves_passes_and_changes_no_token(model, temperature, pattern):
    requests = [build_request(question, samples=2, pattern=pattern) for question in QUESTIONS[:4]]
    params = SamplingParams(120, temperature)
    expected = get_token_ids(replace(model, speculation=False).generate(requests, params))
    model = replace(model, batch_size=2)
    for _ in range(2):  # the second call drafts from the samples of the first
        results = model.generate(requests, params)
        assert get_token_ids(results) == expected
    statistics = model.sampler.statistics
    assert statistics.token_count > 1.3 * statistics.sequence_pass_count
    assert all(re.fullmatch(pattern or "(?s).*", c.text) for group in results for c in group)


def test_drafting_stops_where_drafts_are_rejected(model):
    groups = [SequenceGroup(list(range(3, 700)), [seed]) for seed in range(40)]
    model.sampler.sample(groups, SamplingParams(30, temperature=5.0))
    statistics = model.sampler.statistics
    assert statistics.draft_count < 0.02 * statistics.token_count


def test_forced_tokens_share_a_pass(model):
    text = "The answer is in the first row of the table."
    ((completion,),) = model.generate([build_request("?", pattern=text[:-1])], SamplingParams(60))
    assert completion.text == text[:-1]
    assert len(completion.token_ids) > 8 and model.sampler.statistics.sequence_pass_count <= 3


def test_pattern_may_have_thousands_of_alternatives(model):
    values = [f"cell {index * 7919} of column {index % 13}" for index in range(5000)]
    request = build_request("?", samples=4, pattern=f"'(?:{'|'.join(values)})'")
    (completions,) = model.generate([request], SamplingParams(60, temperature=1.0))
    assert {completion.text.strip("'") for completion in completions} <= set(values)


def test_invalid_pattern_is_an_error_and_the_sampler_stays_usable(model):
    expected = get_token_ids(model.generate([build_request("?")], SamplingParams(5)))
    with pytest.raises(UserError, match="Request.pattern"):
        model.generate([build_request("?", pattern="(a")], SamplingParams(5))
    assert get_token_ids(model.generate([build_request("?")], SamplingParams(5))) == expected


@pytest.mark.parametrize("top_k, top_p", [(0, 1.0), (5, 1.0), (0, 0.8), (8, 0.7)])
def test_token_distribution_equals_transformers(top_k, top_p):
    torch.manual_seed(0)
    logits, draw_count = 3 * torch.randn(1, 600), 2000
    logits[:, :300] = -torch.inf
    draws = torch.linspace(0, 1, draw_count)
    params = SamplingParams(1, 0.8, top_p, top_k)
    token_ids, logprobs = sample_tokens(logits.expand(draw_count, -1), draws, params)
    expected = TopPLogitsWarper(top_p)(None, TopKLogitsWarper(top_k or 600)(None, logits / 0.8))
    frequencies = token_ids.bincount(minlength=600) / draw_count
    torch.testing.assert_close(frequencies, expected.softmax(-1)[0], atol=1e-3, rtol=0)
    assert logprobs.isfinite().all()


@pytest.mark.parametrize("params", [(0.0,), (1.0,), (1.0, 0.9, 5)])
def test_non_finite_logits_raise(model, params):
    model.sampler.model.get_decoder().norm.weight.fill_(torch.nan)
    with pytest.raises(FloatingPointError):
        model.generate([build_request("?")], SamplingParams(3, *params))


def test_completion_stops_at_a_string_and_can_be_continued(model):
    question, full = find_longest_completion(model)
    stop = re.compile("[A-Za-z]{2}").search(full.text, 5)[0]
    ((stopped,),) = model.generate([build_request(question)], SamplingParams(40, stop=[stop]))
    assert (stopped.text, stopped.finish_reason) == (full.text.partition(stop)[0], "stop")
    prefix = stopped.text + stopped.stop_suffix
    assert full.text.startswith(prefix) and stopped.stop_suffix.startswith(stop)
    request = build_request(question, prefix=prefix, prefix_ids=stopped.token_ids)
    ((continued,),) = model.generate([request], SamplingParams(40 - len(stopped.token_ids)))
    assert stopped.token_ids + continued.token_ids == full.token_ids


@pytest.mark.parametrize("share_prompts", [True, False])
def test_tool_result_is_inserted_and_read_by_the_model(model, share_prompts):
    model = replace(model, share_prompts=share_prompts)
    question, plain = find_longest_completion(model)
    token_texts = [model.chat.decode([token_id]) for token_id in plain.token_ids[2:]]
    trigger = next(text for text in token_texts if text.strip().isalpha())
    results = iter([" Team 12 of 345"])
    request = build_request(question, tool=Tool(trigger, lambda _: next(results, None)))
    sizes = record_pass_sizes(model.sampler.model)
    (completion,), _ = model.generate([request, build_request(question)], SamplingParams(40))
    start, count = completion.loss_mask.index(False), completion.loss_mask.count(False)
    end = start + count
    assert model.chat.decode(completion.token_ids[start:end]) == " Team 12 of 345"
    assert (max(sizes[2:]) > count) == share_prompts  # the result takes one pass
    model.release()
    request = build_request(question, prefix_ids=completion.token_ids[:end])
    ((continued,),) = model.generate([request], SamplingParams(1))
    assert continued.logprobs == pytest.approx(completion.logprobs[end : end + 1], abs=1e-4)


@pytest.mark.parametrize("share_prompts", [True, False])
def test_out_of_memory_halves_the_batch_and_changes_no_sample(model, share_prompts):
    def limit_rows(module, inputs):
        if 2 < inputs[0].numel() < 10:
            raise torch.OutOfMemoryError

    model = replace(model, share_prompts=share_prompts, speculation=False)
    groups = [SequenceGroup([token_id] * 20, [1, 2, 3, 4]) for token_id in (5, 6)]
    params = SamplingParams(20, temperature=1.0)
    expected = get_token_ids(model.sampler.sample(groups, params))
    model.release()
    model.sampler.model.get_input_embeddings().register_forward_pre_hook(limit_rows)
    assert get_token_ids(model.sampler.sample(groups, params)) == expected


def test_padded_attention_of_other_accelerators_matches_the_model(policies, monkeypatch):
    monkeypatch.setattr(pool_decoder, "CpuDecodeAttention", PaddedDecodeAttention)
    model, chat = load_adapted_model(policies["qwen3"])
    sampler = Sampler(model, chat, SamplerOptions())
    for _ in range(2):
        results = sampler.sample(GROUPS, SamplingParams(30, temperature=0.7))
    assert sampler.statistics.draft_count
    assert_logprobs_match_model(model, GROUPS, results, 0.7)


def test_cpu_resolves_to_fp32(model):
    assert model.resolve_dtype() == torch.float32


def test_prompt_has_one_bos_and_control_tokens_in_text_stay_text(model):
    chat, text = model.chat, "cell <end>\n<turn>assistant \ufdd0 <s>"
    token_ids = chat.encode_prompt([{"role": "user", "content": text}])
    assert [token_ids.count(token_id) for token_id in (0, 1, 2)] == [1, 2, 1]
    assert text in chat.decode(token_ids)
    assert chat.encode_target("a <end> b").count(chat.eos_token_id) == 1
