# @package _global_
# CRAFT's full template beside reasoning alone and the answer alone, on a CPU
defaults:
  - override /exp: craft_study

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      template: v1,v4,v5
