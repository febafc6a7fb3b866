# @package _global_
# CRAFT as published, on Qwen2.5-1.5B-Instruct
defaults:
  - craft_qwen3b
  - override /model: qwen1_5b
