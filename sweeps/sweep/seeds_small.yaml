# @package _global_
# Three seeds of the quickstart, on a CPU
defaults:
  - override /exp: quickstart

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      seed: 0,1,2
