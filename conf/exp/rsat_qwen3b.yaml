# @package _global_
# RSAT as published, on Qwen2.5-3B-Instruct
defaults:
  - rsat_qwen7b
  - override /model: qwen3b
