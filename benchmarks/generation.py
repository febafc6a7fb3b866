"""Times Footnote's sampler on random weights. The last line printed is JSON.

`evaluation` and `best_of_32` compare it with transformers' batched `generate` on the same token
counts. `decode_pass` times one token for each row. Speculation is off, since random weights repeat
themselves in ways that trained ones do not.
"""

import argparse
import json
from statistics import median
from typing import Any, get_args

import torch

from benchmarks import random_models
from benchmarks.random_models import EOS_TOKEN_ID, HAS_GPU, read_clock
from components.generators.engine.decoder import DEFAULT_BATCH_SIZE, DEFAULT_BATCH_TOKENS
from components.generators.engine.options import DecodeMode, SamplerOptions
from components.generators.engine.sampler import Sampler
from components.generators.engine.sequence import SequenceGroup
from components.generators.generator import SamplingParams
from components.models.batching import batch_by_length
from components.models.chat import ChatTokenizer


def time_sampler(
    sampler: Sampler, prompts: list[list[int]], lengths: list[int], temperature: float
) -> float:
    """`lengths` has an entry for each sample of each prompt."""
    groups = [SequenceGroup(prompt, [*range(len(lengths) // len(prompts))]) for prompt in prompts]
    sampler.invalidate_cache()
    with random_models.force_sampler_lengths(lengths):
        start = read_clock()
        sampler.sample(groups, SamplingParams(max(lengths), temperature))
        return read_clock() - start


def time_generate(
    model: Any, prompts: list[list[int]], lengths: list[int], temperature: float
) -> float:
    """Batch the prompts by length, which is the best case for `generate`."""
    model.set_attn_implementation("sdpa")
    sample_count, start = len(lengths) // len(prompts), read_clock()
    max_size = max(1, DEFAULT_BATCH_SIZE // sample_count)
    for batch in batch_by_length(list(map(len, prompts)), DEFAULT_BATCH_TOKENS, max_size):
        width = len(prompts[batch[0]])
        padded = [[EOS_TOKEN_ID] * (width - len(prompts[i])) + prompts[i] for i in batch]
        input_ids = torch.tensor(padded, device=model.device)
        row_lengths = [lengths[i * sample_count + s] for i in batch for s in range(sample_count)]
        model.generate(
            input_ids,
            attention_mask=(input_ids != EOS_TOKEN_ID).long(),
            max_new_tokens=max(lengths),
            num_return_sequences=sample_count,
            logits_processor=random_models.build_length_processor(row_lengths, model.device),
            **({"do_sample": True, "top_k": 0} if temperature else {"do_sample": False}),
        )
    return read_clock() - start


def compare_with_generate(sampler: Sampler, options: argparse.Namespace) -> dict[str, Any]:
    if options.work == "evaluation":
        question_count, sample_count, temperature = 500 if HAS_GPU else 8, 1, 0.0
    else:
        question_count, sample_count, temperature = 8 if HAS_GPU else 1, 32, 1.0
    question_count = options.questions or question_count
    prompts = random_models.generate_prompts(question_count, None, sampler.model.config.vocab_size)
    lengths = random_models.generate_lengths(
        question_count * sample_count, options.new_tokens, is_uneven=True
    )
    seconds = time_sampler(sampler, prompts, lengths, temperature)
    sampler.release_memory()
    generate_seconds = time_generate(sampler.model, prompts, lengths, temperature)
    return {
        "speedup": round(generate_seconds / seconds, 2),
        "footnote_s": round(seconds, 2),
        "generate_s": round(generate_seconds, 2),
        "questions": question_count,
    }


def time_decode_pass(sampler: Sampler, options: argparse.Namespace) -> dict[str, Any]:
    """Include sampling and the host's work. Each row has its own prompt, whose time is excluded."""
    prompts = random_models.generate_prompts(options.rows, None, sampler.model.config.vocab_size)

    def time_tokens(count: int) -> float:
        return median(time_sampler(sampler, prompts, [count] * options.rows, 0.9) for _ in range(3))

    seconds = time_tokens(options.new_tokens) - time_tokens(1)
    return {"pass_ms": round(1000 * seconds / (options.new_tokens - 1), 2)}


def parse_options(arguments: list[str] | None = None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", choices=["evaluation", "best_of_32", "decode_pass"])
    parser.add_argument(
        "--shape", choices=random_models.SHAPES, default=random_models.get_default_shape()
    )
    parser.add_argument("--layers", type=int, help="replaces the shape's number of layers")
    parser.add_argument("--questions", type=int, help="by default, a number that suits the device")
    parser.add_argument("--rows", type=int, default=16, help="for decode_pass")
    parser.add_argument("--new-tokens", type=int, default=192, help="of the longest completion")
    parser.add_argument("--decode", choices=get_args(DecodeMode), default="auto")
    return parser.parse_args(arguments)


def run_benchmark(options: argparse.Namespace) -> dict[str, Any]:
    model = random_models.build_model(options.shape, options.layers).requires_grad_(False)
    chat = ChatTokenizer(random_models.build_tokenizer(model.config.vocab_size), {})
    sampler = Sampler(model, chat, SamplerOptions(options.decode, speculation=False))
    setup_seconds = time_sampler(sampler, [[1] * 8], [2], 0)
    measure = time_decode_pass if options.work == "decode_pass" else compare_with_generate
    result = measure(sampler, options) | {"setup_s": round(setup_seconds, 2)}
    return vars(options) | {"hardware": random_models.describe_hardware()} | result


if __name__ == "__main__":
    print(json.dumps(run_benchmark(parse_options())))
