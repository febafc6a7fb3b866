# @package _global_
# CRAFT as published, on Qwen2.5-0.5B-Instruct
defaults:
  - craft_qwen3b
  - override /model: qwen0_5b
