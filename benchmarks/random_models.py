"""Models with random weights in the shapes of real ones, and workloads of realistic lengths."""

import resource
import sys
import time
from contextlib import AbstractContextManager
from itertools import cycle
from random import Random
from typing import Any
from unittest import mock

import torch
from tokenizers import Tokenizer, decoders, models, pre_tokenizers
from transformers import (
    AutoConfig,
    AutoModelForCausalLM,
    GenerationConfig,
    LogitsProcessorList,
    PreTrainedTokenizerFast,
)

from components.generators.engine.sequence import Sequence
from components.models.prefix_tree import PREFIX_ATTENTION
from runner.allocator import keep_freed_memory

SHAPE_FIELDS = (
    "model_type",
    "hidden_size",
    "intermediate_size",
    "num_hidden_layers",
    "num_attention_heads",
    "num_key_value_heads",
    "vocab_size",
    "tie_word_embeddings",
)
SHAPES: dict[str, tuple[Any, ...]] = {
    "tiny": ("llama", 32, 48, 2, 4, 2, 512, True),
    "135m": ("llama", 576, 1536, 30, 9, 3, 49152, True),  # SmolLM2
    "1.5b": ("qwen2", 1536, 8960, 28, 12, 2, 151936, True),  # Qwen2.5
    "7b": ("qwen2", 3584, 18944, 28, 28, 4, 152064, False),
}
# 16 quantiles of the RSAT training prompts with 200 to 1,600 tokens, by SmolLM2's tokenizer.
PROMPT_LENGTHS = [279, 339, 385, 417, 457, 500, 538, 595, 643, 686, 754, 824, 905, 1045, 1192, 1419]
EOS_TOKEN_ID = 0
HAS_GPU = torch.cuda.is_available()


def get_default_shape() -> str:
    if not HAS_GPU:
        return "135m"
    return "7b" if torch.cuda.get_device_properties(0).total_memory > 70 * 1024**3 else "1.5b"


def describe_hardware() -> str:
    return torch.cuda.get_device_name() if HAS_GPU else f"CPU, {torch.get_num_threads()} threads"


def build_model(shape: str, layer_count: int | None = None) -> Any:
    settings = dict(zip(SHAPE_FIELDS, SHAPES[shape], strict=True))
    settings["num_hidden_layers"] = layer_count or settings["num_hidden_layers"]
    special_ids = {"eos_token_id": EOS_TOKEN_ID, "pad_token_id": EOS_TOKEN_ID}
    config = AutoConfig.for_model(**settings, **special_ids, max_position_embeddings=32768)
    torch.manual_seed(0)
    # Both help the baseline as well, and any script could set them.
    keep_freed_memory()
    torch.backends.cuda.enable_cudnn_sdp(False)  # it builds a plan for every new length
    with torch.device("cuda" if HAS_GPU else "cpu"):
        model = AutoModelForCausalLM.from_config(
            config,
            dtype=torch.bfloat16 if HAS_GPU else torch.float32,
            attn_implementation=PREFIX_ATTENTION,
        )
    model.generation_config = GenerationConfig(
        eos_token_id=[EOS_TOKEN_ID], pad_token_id=EOS_TOKEN_ID
    )
    return model.eval()


def build_tokenizer(vocabulary_size: int) -> Any:
    """Encodes one token for each byte. The other ids decode to filler words."""
    tokens = ["<end>", *sorted(pre_tokenizers.ByteLevel.alphabet())]
    tokens += [f"w{token_id}" for token_id in range(len(tokens), vocabulary_size)]
    tokenizer = Tokenizer(models.BPE({token: index for index, token in enumerate(tokens)}, []))
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = decoders.ByteLevel()
    return PreTrainedTokenizerFast(
        tokenizer_object=tokenizer,
        eos_token="<end>",
        pad_token="<end>",
        chat_template="{% for m in messages %}{{ m.content }}<end>{% endfor %}",
    )


def generate_prompts(
    count: int, length: int | None, vocabulary_size: int, seed: int = 0
) -> list[list[int]]:
    """Without `length`, the lengths are spread evenly over `PROMPT_LENGTHS`."""
    rng = Random(seed)
    lengths = [
        length or PROMPT_LENGTHS[int((index + 0.5) / count * len(PROMPT_LENGTHS))]
        for index in range(count)
    ]
    rng.shuffle(lengths)
    return [rng.choices(range(1, vocabulary_size), k=length) for length in lengths]


def generate_lengths(count: int, max_length: int, is_uneven: bool) -> list[int]:
    rng, min_length = Random(0), max(1, max_length // 8) if is_uneven else max_length
    return [rng.randint(min_length, max_length) for _ in range(count)]


def force_sampler_lengths(lengths: list[int]) -> AbstractContextManager[Any]:
    """Make the sampler's sequences, in the order of their requests, end at `lengths`."""
    next_lengths = cycle(lengths)

    class FixedLengthSequence(Sequence):
        def __init__(self, *arguments: Any) -> None:
            super().__init__(*arguments)
            self.length = next(next_lengths)

        def append_token(self, token_id: int, logprob: float) -> None:
            is_last = len(self.token_ids) + 1 == self.length
            super().append_token(EOS_TOKEN_ID if is_last else token_id or 1, logprob)

    return mock.patch("components.generators.engine.sampler.Sequence", FixedLengthSequence)


def build_length_processor(lengths: list[int], device: torch.device) -> Any:
    """Return a `logits_processor` that makes the rows of one `generate` call end at `lengths`."""
    remaining_counts = torch.tensor(lengths, device=device)

    def force_eos(input_ids: torch.Tensor, scores: torch.Tensor) -> torch.Tensor:
        scores[:, EOS_TOKEN_ID] = torch.where(remaining_counts.sub_(1) == 0, 1e4, -1e4)
        return scores

    return LogitsProcessorList([force_eos])


def read_clock() -> float:
    """Return the time in seconds, after the GPU has finished its work."""
    if HAS_GPU:
        torch.cuda.synchronize()
    return time.perf_counter()


def get_peak_gigabytes() -> float:
    if HAS_GPU:
        return torch.cuda.max_memory_allocated() / 1e9
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e9
