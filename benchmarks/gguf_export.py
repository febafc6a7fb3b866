"""Writes a Llama checkpoint with a byte-level BPE tokenizer as an fp32 GGUF file.

llama.cpp's own converter is not in its binary packages, and rejects a tokenizer that it has not
seen, such as that of the test suite's model.
"""

import json
from pathlib import Path
from typing import Any

import gguf
from transformers import AutoModelForCausalLM, AutoTokenizer


def export_gguf(checkpoint: str, output_path: Path, pre_tokenizer: str) -> Path:
    """`pre_tokenizer` is llama.cpp's name for the tokenizer's splitting rule, such as "smollm"."""
    model = AutoModelForCausalLM.from_pretrained(checkpoint, dtype="float32")
    config = model.config
    if config.model_type != "llama":
        raise ValueError(f"Expected model_type='llama'; got '{config.model_type}'.")
    writer = gguf.GGUFWriter(output_path, "llama")
    writer.add_file_type(gguf.LlamaFileType.ALL_F32)
    writer.add_vocab_size(config.vocab_size)
    writer.add_context_length(config.max_position_embeddings)
    writer.add_embedding_length(config.hidden_size)
    writer.add_feed_forward_length(config.intermediate_size)
    writer.add_block_count(config.num_hidden_layers)
    writer.add_head_count(config.num_attention_heads)
    writer.add_head_count_kv(config.num_key_value_heads)
    writer.add_layer_norm_rms_eps(config.rms_norm_eps)
    writer.add_rope_dimension_count(config.head_dim)
    writer.add_rope_freq_base(config.rope_parameters["rope_theta"])
    _add_tokenizer(writer, AutoTokenizer.from_pretrained(checkpoint), pre_tokenizer)

    tensor_names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config.num_hidden_layers)
    for name, parameter in model.named_parameters():
        weight = parameter.detach()
        if name.endswith(("q_proj.weight", "k_proj.weight")):
            # transformers rotates the two halves of a head; llama.cpp rotates adjacent pairs.
            halves = weight.reshape(-1, 2, config.head_dim // 2, config.hidden_size)
            weight = halves.transpose(1, 2).reshape(weight.shape)
        writer.add_tensor(str(tensor_names.get_name(name, [".weight"])), weight.numpy())
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return output_path


def _add_tokenizer(writer: gguf.GGUFWriter, tokenizer: Any, pre_tokenizer: str) -> None:
    token_types = [gguf.TokenType.NORMAL] * len(tokenizer)
    for token_id, token in tokenizer.added_tokens_decoder.items():
        token_types[token_id] = (
            gguf.TokenType.CONTROL if token.special else gguf.TokenType.USER_DEFINED
        )
    merges = json.loads(tokenizer.backend_tokenizer.to_str())["model"]["merges"]
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(pre_tokenizer)
    writer.add_token_list(tokenizer.convert_ids_to_tokens(range(len(tokenizer))))
    writer.add_token_types(token_types)
    writer.add_token_merges([" ".join(pair) for pair in merges])
    writer.add_bos_token_id(tokenizer.bos_token_id)
    writer.add_eos_token_id(tokenizer.eos_token_id)
    writer.add_add_bos_token(tokenizer.encode("a")[0] == tokenizer.bos_token_id)
    writer.add_chat_template(tokenizer.chat_template)
