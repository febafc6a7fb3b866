# @package _global_
# RSAT as published, on Llama-3.2-1B-Instruct
defaults:
  - rsat_qwen7b
  - override /model: llama1b

# Half the ranks of the larger models.
sft: {lora: {r: 32, alpha: 64}}
grpo: {lora: {r: 16, alpha: 32}}
