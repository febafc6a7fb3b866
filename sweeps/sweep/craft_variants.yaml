# @package _global_
# CRAFT's templates v1 to v5 on Qwen 7B
defaults:
  - override /exp: craft_qwen7b

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      template: v1,v2,v3,v4,v5
