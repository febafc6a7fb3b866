"""Times a trained model with speculation on and off, one question at a time.

The two settings alternate on each question, and the times include the prompts. The drafter starts
empty and learns from the earlier questions, as it does in a stage. The last line printed is JSON.
"""

import argparse
import json
import time
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from benchmarks.random_models import describe_hardware, read_clock
from components.data.synthetic.builtin import Builtin
from components.formats.example_file import read_examples
from components.generators.engine.sampler import SamplerStatistics
from components.generators.generator import Request, SamplingParams
from components.generators.local import LocalModel
from components.utils.stage_record import read_verified_record
from runner.allocator import keep_freed_memory


def build_requests(model: LocalModel, options: argparse.Namespace) -> list[Request]:
    template = resolve_name(options.template)()
    examples = read_examples(options.examples) if options.examples else Builtin().select("test")
    requests = []
    for seed, example in enumerate(map(template.convert_example, examples[: options.questions])):
        if prompt := template.build_prompt(example, model.count_tokens):
            request = template.build_request(example, prompt)
            requests.append(replace(request, samples=options.samples, seed=seed))
    return requests


def compare_speculation(
    model: LocalModel, requests: list[Request], params: SamplingParams
) -> dict[str, Any]:
    models = {"off": replace(model, speculation=False), "on": replace(model, speculation=True)}
    for variant in models.values():  # loads the weights and prepares them for each batch size
        variant.generate([Request([{"role": "user", "content": "?"}], 8)], SamplingParams(2))
        variant.sampler.statistics = SamplerStatistics()
    seconds, cpu_seconds = defaultdict[str, float](float), defaultdict[str, float](float)
    token_ids: dict[str, list[Any]] = defaultdict(list)
    for request in requests:
        for name, variant in models.items():
            start, cpu_start = read_clock(), time.process_time()
            (completions,) = variant.generate([request], params)
            seconds[name] += read_clock() - start
            cpu_seconds[name] += time.process_time() - cpu_start
            token_ids[name] += [completion.token_ids for completion in completions]
    statistics = models["on"].sampler.statistics
    return {
        "tokens_per_pass": round(statistics.token_count / statistics.sequence_pass_count, 2),
        "speedup": round(seconds["off"] / seconds["on"], 2),
        "identical": token_ids["on"] == token_ids["off"],
        "cpu_time_speedup": round(cpu_seconds["off"] / cpu_seconds["on"], 2),
        "drafts_per_pass": round(statistics.draft_count / statistics.sequence_pass_count, 2),
        "tokens": statistics.token_count,
        "seconds": {name: round(value, 1) for name, value in seconds.items()},
    }


def load_trained_model(directory: Path) -> LocalModel:
    metadata = read_verified_record(directory).facts
    return LocalModel(
        name=metadata["model"],
        revision=metadata["revision"],
        chat_options=json.loads(metadata["chat_options"]),
        trained=directory,
    )


def parse_options(arguments: list[str] | None = None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trained", type=Path, required=True, help="a training stage's directory")
    parser.add_argument(
        "--template", default="components.templates.rsat.Rsat", help="the template's class"
    )
    parser.add_argument("--examples", type=Path, help="a JSONL file; by default, built-in tables")
    parser.add_argument("--questions", type=int, default=40)
    parser.add_argument("--samples", type=int, default=1, help="for each question")
    parser.add_argument("--temperature", type=float, default=0.0)
    parser.add_argument("--new-tokens", type=int, default=200)
    return parser.parse_args(arguments)


def main() -> None:
    options = parse_options()
    keep_freed_memory()
    model = load_trained_model(options.trained)
    params = SamplingParams(options.new_tokens, options.temperature)
    result = compare_speculation(model, build_requests(model, options), params)
    print(json.dumps(result | {"hardware": describe_hardware(), **vars(options)}, default=str))


if __name__ == "__main__":
    main()
