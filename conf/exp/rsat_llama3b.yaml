# @package _global_
# RSAT as published, on Llama-3.2-3B-Instruct
defaults:
  - rsat_qwen7b
  - override /model: llama3b
