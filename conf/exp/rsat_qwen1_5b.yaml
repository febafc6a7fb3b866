# @package _global_
# RSAT as published, on Qwen2.5-1.5B-Instruct
defaults:
  - rsat_qwen7b
  - override /model: qwen1_5b

# Half the ranks of the larger models.
sft: {lora: {r: 32, alpha: 64}}
grpo: {lora: {r: 16, alpha: 32}}
