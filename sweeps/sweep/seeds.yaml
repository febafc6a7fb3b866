# @package _global_
# Three seeds of rsat_qwen7b, or of the experiment given with +exp=
defaults:
  - override /exp: rsat_qwen7b

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      seed: 0,1,2
