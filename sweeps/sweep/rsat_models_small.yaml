# @package _global_
# SmolLM2 135M and 360M, four methods each, on a CPU
defaults:
  - override /exp: rsat_small

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      model: smollm2_135m,smollm2_360m
