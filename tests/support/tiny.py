"""Builds tiny checkpoints with random weights, so that tests download nothing."""

import torch
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors, trainers
from transformers import (
    AutoConfig,
    AutoModelForCausalLM,
    AutoModelForSequenceClassification,
    PreTrainedTokenizerFast,
)

from components.data.synthetic.builtin import Builtin
from components.records import Trace
from components.templates.rsat import Rsat

CHAT_TEMPLATE = (
    "<s>{% for m in messages %}<turn>{{ m.role }}\n{{ m.content }}<end>\n{% endfor %}"
    "{% if add_generation_prompt %}<turn>assistant\n{% endif %}"
)


def make_tokenizer():
    """As in Llama, both encoding and the chat template add BOS. As in SmolLM2, pad is EOS."""
    template = Rsat()
    texts = [template.instruction(Builtin().select("validation")[0])] * 50
    for example in Builtin(limit=100).select("test"):
        texts.append(template.task(example, range(len(example.evidence.rows))))
        texts.append(template.target(Trace(example.steps, example.answer)))
    backend = Tokenizer(models.BPE())
    backend.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    backend.decoder = decoders.ByteLevel()
    trainer = trainers.BpeTrainer(
        vocab_size=700,
        special_tokens=["<s>", "<turn>", "<end>"],
        initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
        show_progress=False,
    )
    backend.train_from_iterator(texts, trainer)
    backend.post_processor = processors.TemplateProcessing(
        single="<s> $A", pair="<s> $A <end> $B <end>", special_tokens=[("<s>", 0), ("<end>", 2)]
    )
    return PreTrainedTokenizerFast(
        tokenizer_object=backend,
        bos_token="<s>",
        eos_token="<end>",
        pad_token="<end>",
        chat_template=CHAT_TEMPLATE,
    )


def save_policy(directory, tokenizer, model_type, **options):
    config = AutoConfig.for_model(
        model_type,
        vocab_size=len(tokenizer),
        hidden_size=32,
        intermediate_size=48,
        num_hidden_layers=2,
        num_attention_heads=4,
        num_key_value_heads=2,
        head_dim=8,
        max_position_embeddings=8192,
        initializer_range=0.2,
        bos_token_id=0,
        eos_token_id=2,
        pad_token_id=2,
        **options,
    )
    torch.manual_seed(0)
    model = AutoModelForCausalLM.from_config(config)
    # Many EOS tokens give completions uneven lengths. No sampler may apply this top_k=1.
    eos_token_ids = [2, *range(300, 340)]
    model.generation_config.update(eos_token_id=eos_token_ids, do_sample=True, top_k=1)
    model.save_pretrained(directory)
    tokenizer.save_pretrained(directory)
    return directory


def save_nli(directory, tokenizer, labels=("neutral", "contradiction", "ENTAILMENT")):
    config = AutoConfig.for_model(
        "bert",
        vocab_size=len(tokenizer),
        hidden_size=16,
        intermediate_size=16,
        num_hidden_layers=1,
        num_attention_heads=2,
        initializer_range=0.5,
        id2label=dict(enumerate(labels)),
        pad_token_id=2,
    )
    torch.manual_seed(0)
    AutoModelForSequenceClassification.from_config(config).save_pretrained(directory)
    tokenizer.save_pretrained(directory)
    return directory
