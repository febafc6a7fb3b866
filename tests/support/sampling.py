"""Helpers for tests of the in-process sampler."""

import pytest
import torch
from peft import LoraConfig, get_peft_model

from components.generators.engine.sequence import SequenceGroup
from components.generators.generator import Request
from components.generators.local import LocalModel

QUESTIONS = [f"Which team won {'many ' * count}games in {count}?" for count in range(9)]
GROUPS = [
    SequenceGroup([5, 6, 7], [1, 2, 3]),
    SequenceGroup(list(range(9, 140)), [4]),
    SequenceGroup(list(range(9, 90)) + [3, 3], [5, 6]),
]


def build_request(text, **options):
    return Request([{"role": "user", "content": text}], **options)


def load_adapted_model(path, dtype="float32", device="cpu"):
    """Return a model in training mode whose adapter changes its output, and its ChatTokenizer."""
    checkpoint = LocalModel(name=path, device=device, dtype=dtype)
    lora = LoraConfig(target_modules="all-linear", init_lora_weights=False, r=2, lora_alpha=1)
    torch.manual_seed(0)
    model = get_peft_model(checkpoint.load_causal_lm(for_training=True), lora)
    return model.train(), checkpoint.chat


def negate_adapter(model):
    for name, parameter in model.named_parameters():
        if "lora_B" in name:
            parameter.data.neg_()


def get_token_ids(results):
    return [[completion.token_ids for completion in group] for group in results]


def record_pass_sizes(model):
    """Return a list that receives the token count of each later forward pass."""
    sizes = []
    embeddings = model.get_input_embeddings()
    embeddings.register_forward_pre_hook(lambda _, inputs: sizes.append(inputs[0].numel()))
    return sizes


@torch.no_grad()
def assert_logprobs_match_model(model, groups, results, temperature):
    tolerance = 2e-4 if model.dtype == torch.float32 else 0.3
    for group, completions in zip(groups, results, strict=True):
        for completion in completions:
            token_ids = torch.tensor(group.prompt + completion.token_ids, device=model.device)
            logits = model(token_ids[None]).logits[0, len(group.prompt) - 1 : -1].float()
            logprobs = (logits / temperature).log_softmax(-1)
            expected = logprobs.gather(1, token_ids[len(group.prompt) :, None])[:, 0]
            assert completion.logprobs == pytest.approx(expected.tolist(), abs=tolerance)
