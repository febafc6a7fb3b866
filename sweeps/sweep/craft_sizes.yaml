# @package _global_
# CRAFT on Qwen 0.5B, 1.5B, 3B and 7B
defaults:
  - override /exp: craft_qwen7b

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      exp: craft_qwen0_5b,craft_qwen1_5b,craft_qwen3b,craft_qwen7b
