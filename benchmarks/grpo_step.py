"""Times a GRPO step of Footnote's trainer and of stock TRL's, on the same token counts.

Each trainer runs in its own process. The last line printed is JSON.
"""

import argparse
import json
import multiprocessing
import tempfile
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from random import Random
from typing import Any, get_args

from datasets import Dataset
from peft import LoraConfig, get_peft_model
from tabulate import tabulate
from transformers import PrinterCallback, TrainerCallback
from trl import GRPOConfig, GRPOTrainer

from benchmarks import random_models
from benchmarks.random_models import HAS_GPU, read_clock
from components.generators.engine.options import DecodeMode, SamplerOptions
from components.generators.engine.sequence import SequenceGroup
from components.models.chat import ChatTokenizer
from components.training.loop import use_one_device
from components.training.trl_private import SharedPromptGrpoTrainer

GROUP_SIZE = 8
LORA_MODULES = ["q_proj", "k_proj", "v_proj", "o_proj", "gate_proj", "up_proj", "down_proj"]
WORKLOADS: dict[str, dict[str, Any]] = {
    "usual": {},
    "long_prompts": {"prompt_tokens": 4000},
    "uneven": {"uneven": True},
    "many_questions": {"questions": 16},
}


def build_stock_trainer(prompts: list[list[int]], lengths: list[int], **arguments: Any) -> Any:
    class StockTrainer(GRPOTrainer):
        def _tokenize_prompts(self, indices: list[str]) -> tuple[list[list[int]], None]:
            return [prompts[int(index)] for index in indices], None

    def generate_lengths(**inputs: Any) -> Any:
        processor = random_models.build_length_processor(lengths, model.device)
        return generate(**inputs, logits_processor=processor)

    model = arguments["model"]
    model.set_attn_implementation("sdpa")
    generate, model.generate = model.generate, generate_lengths
    return StockTrainer(**arguments)


class StepTimer(TrainerCallback):
    """Sums the time of the steps after `warmup_count`, and of their calls that `wrap` marks."""

    def __init__(self, warmup_count: int) -> None:
        self.part_seconds: dict[str, float] = defaultdict(float)
        self._warmup_count, self._start = warmup_count, read_clock()

    def wrap(self, name: str, function: Callable[..., Any]) -> Callable[..., Any]:
        def call_timed(*arguments: Any) -> Any:
            start, result = read_clock(), function(*arguments)
            self.part_seconds[name] += read_clock() - start
            return result

        return call_timed

    def on_step_begin(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        if state.global_step == self._warmup_count:
            self.part_seconds.clear()
            self.setup_seconds, self._start = read_clock() - self._start, read_clock()

    def on_step_end(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        self.total_seconds = read_clock() - self._start


def build_config(options: argparse.Namespace, is_stock: bool, output_directory: str) -> Any:
    micro_batch = options.stock_micro_batch if is_stock else options.micro_batch
    config = GRPOConfig(
        output_dir=output_directory,
        max_steps=options.untimed + options.steps,
        per_device_train_batch_size=micro_batch,
        gradient_accumulation_steps=options.questions * GROUP_SIZE // micro_batch,
        num_generations=GROUP_SIZE,
        max_completion_length=options.new_tokens,
        temperature=0.9,
        top_k=0,
        loss_type="grpo",
        beta=0.0,
        learning_rate=5e-5,
        shuffle_dataset=False,
        bf16=HAS_GPU,
        use_cpu=not HAS_GPU,
        # TRL's default is on. On a CPU, memory allows the baseline to be faster without it.
        activation_checkpointing=HAS_GPU or not is_stock,
        dataloader_pin_memory=False,
        save_strategy="no",
        disable_tqdm=True,
        report_to="none",
    )
    return use_one_device(config)


def measure_trainer(name: str, options: argparse.Namespace) -> dict[str, float]:
    timer, token_counts = StepTimer(options.untimed), []
    model = random_models.build_model(options.shape, options.layers)
    tokenizer = random_models.build_tokenizer(model.config.vocab_size)
    prompts = [
        prompt
        for seed, step_count in enumerate([options.untimed, options.steps])
        for prompt in random_models.generate_prompts(
            step_count * options.questions, options.prompt_tokens, model.config.vocab_size, seed
        )
    ]
    lengths = random_models.generate_lengths(
        options.questions * GROUP_SIZE, options.new_tokens, options.uneven
    )

    def compute_rewards(completion_ids: list[list[int]], **_: Any) -> list[float]:
        token_counts.append(sum(map(len, completion_ids)))
        return [row % GROUP_SIZE + Random(row).random() for row in range(len(completion_ids))]

    lora = LoraConfig(task_type="CAUSAL_LM", r=32, lora_alpha=64, target_modules=LORA_MODULES)
    with tempfile.TemporaryDirectory() as directory, random_models.force_sampler_lengths(lengths):
        arguments: dict[str, Any] = {
            "model": get_peft_model(model, lora),
            "args": build_config(options, name == "stock", directory),
            "reward_funcs": compute_rewards,
            "train_dataset": Dataset.from_dict({"prompt": list(map(str, range(len(prompts))))}),
            "processing_class": tokenizer,
            "callbacks": [timer],
        }
        if name == "stock":
            trainer = build_stock_trainer(prompts, lengths, **arguments)
        else:
            trainer = SharedPromptGrpoTrainer(
                [SequenceGroup(prompt, []) for prompt in prompts],
                ChatTokenizer(tokenizer, {}),
                SamplerOptions(options.decode),
                auto_checkpointing=True,
                **arguments,
            )
        trainer.remove_callback(PrinterCallback)
        trainer._generate = timer.wrap("sampling", trainer._generate)
        trainer._calculate_rewards = timer.wrap("reward", trainer._calculate_rewards)
        trainer.train()
    update_seconds = timer.total_seconds - sum(timer.part_seconds.values())
    parts = {"step": timer.total_seconds, **timer.part_seconds, "update": update_seconds}
    return {f"{part}_s": seconds / options.steps for part, seconds in parts.items()} | {
        "setup_s": timer.setup_seconds,
        "peak_gb": random_models.get_peak_gigabytes(),
        "new_tokens": sum(token_counts[options.untimed :]) / options.steps,
    }


def compute_speedup(footnote: dict[str, float], stock: dict[str, float]) -> float:
    if footnote["new_tokens"] != stock["new_tokens"]:
        raise SystemExit(
            f"The times are not comparable: Footnote generated {footnote['new_tokens']} tokens a "
            f"step, and stock TRL {stock['new_tokens']}."
        )
    return round(stock["step_s"] / footnote["step_s"], 2)


def parse_options(arguments: list[str] | None = None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--workload", choices=WORKLOADS, default="usual")
    parser.add_argument(
        "--shape", choices=random_models.SHAPES, default=random_models.get_default_shape()
    )
    parser.add_argument("--layers", type=int, help="replaces the shape's number of layers")
    parser.add_argument("--steps", type=int, default=4 if HAS_GPU else 2)
    parser.add_argument("--untimed", type=int, default=int(HAS_GPU), help="steps counted as set-up")
    parser.add_argument("--new-tokens", type=int, default=192)
    parser.add_argument("--prompt-tokens", type=int, help="replaces the realistic lengths")
    parser.add_argument("--micro-batch", type=int, default=16)
    parser.add_argument("--stock-micro-batch", type=int, default=4)
    parser.add_argument("--decode", choices=get_args(DecodeMode), default="auto")
    parser.add_argument("--only", choices=["footnote", "stock"], help="time only this trainer")
    parser.set_defaults(questions=2, uneven=False)
    options = parser.parse_args(arguments)
    vars(options).update(WORKLOADS[options.workload])
    return options


def main() -> None:
    options, results = parse_options(), {}
    for name in [options.only] if options.only else ["footnote", "stock"]:
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            results[name] = pool.submit(measure_trainer, name, options).result()
    print(tabulate([{"": name, **row} for name, row in results.items()], "keys", floatfmt=".2f"))
    speedup = None if options.only else compute_speedup(**results)
    hardware = random_models.describe_hardware()
    print(json.dumps({"speedup": speedup, "hardware": hardware, **vars(options), **results}))


if __name__ == "__main__":
    main()
