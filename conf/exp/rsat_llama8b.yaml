# @package _global_
# RSAT as published, on Llama-3.1-8B-Instruct
defaults:
  - rsat_qwen7b
  - override /model: llama8b
