# @package _global_
# CRAFT as published, on Qwen2.5-3B-Instruct
defaults:
  - craft_qwen7b
  - override /model: qwen3b

grpo:
  learning_rate: 5.0e-6
  max_new_tokens: 256
