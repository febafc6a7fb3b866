"""Runs every stage of `+exp=rsat_qwen7b` briefly, on random weights and 8,192-token prompts.

Batch sizes and GRPO's completion length are the preset's. The last line printed is JSON with the
peak memory.
"""

import argparse
import json
import sys
import tempfile
from contextlib import chdir
from dataclasses import replace
from pathlib import Path

import torch
from transformers import AutoConfig, AutoModelForSequenceClassification

from benchmarks import random_models
from components.data.source import DataRole
from components.data.synthetic.builtin import Builtin
from components.formats.example_file import write_examples
from components.records import Table
from runner import cli

# The test questions are enough to fill the KV pool of an 80 GB GPU.
SPLIT_SIZES: dict[DataRole, int] = {"train": 16, "validation": 2, "test": 40}
NLI_SETTINGS = {  # DeBERTa-v3-base's shape
    "hidden_size": 768,
    "intermediate_size": 3072,
    "num_hidden_layers": 12,
    "num_attention_heads": 12,
    "id2label": dict(enumerate(["contradiction", "entailment", "neutral"])),
}


def save_models(shape: str) -> None:
    model = random_models.build_model(shape)
    tokenizer = random_models.build_tokenizer(model.config.vocab_size)
    nli_config = AutoConfig.for_model("deberta-v2", vocab_size=len(tokenizer), **NLI_SETTINGS)
    nli_model = AutoModelForSequenceClassification.from_config(nli_config)
    for directory, saved in {"policy": model, "nli": nli_model}.items():
        saved.save_pretrained(directory)
        tokenizer.save_pretrained(directory)


def write_long_examples(prompt_tokens: int) -> None:
    """Extend built-in tables until they exceed `prompt_tokens`, so that each prompt is full."""
    for split, size in SPLIT_SIZES.items():
        examples = []
        for example in Builtin(train_limit=size, validation_limit=size, limit=size).select(split):
            table = example.evidence
            assert isinstance(table, Table)
            filler = [["-" * 16] * len(table.headers)] * (prompt_tokens // 32)
            examples.append(replace(example, evidence=replace(table, rows=table.rows + filler)))
        write_examples(Path(f"{split}.jsonl"), examples)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--shape", choices=random_models.SHAPES, default=random_models.get_default_shape()
    )
    parser.add_argument("--prompt-tokens", type=int, default=8192)
    parser.add_argument("overrides", nargs="*", help="more overrides for the runner")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as directory, chdir(directory):
        save_models(options.shape)
        write_long_examples(options.prompt_tokens)
        sys.argv[1:] = [
            "+exp=rsat_qwen7b",
            "model.name=./policy",
            "nli.name=./nli",
            "data=file",
            "data.path=.",
            "data@traces=file",
            "traces.path=.",
            "teacher=programmatic",
            f"template.max_prompt_tokens={options.prompt_tokens}",
            "decoding.max_new_tokens=32",
            "sft.max_steps=2",
            "grpo.max_steps=2",
            "grpo.kl=0.04",  # random weights earn equal rewards, which alone need no gradient pass
            *options.overrides,
        ]
        start = random_models.read_clock()
        cli.main()
        result = {
            "peak_gb": round(random_models.get_peak_gigabytes(), 1),
            "out_of_memory_count": torch.cuda.memory_stats().get("num_ooms", 0),
            "seconds": round(random_models.read_clock() - start),
        }
    print(json.dumps(result | {"hardware": random_models.describe_hardware(), **vars(options)}))


if __name__ == "__main__":
    main()
