# @package _global_
# RSAT's six models, four methods each
defaults:
  - override /exp: rsat_qwen7b

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      exp: rsat_qwen1_5b,rsat_qwen3b,rsat_qwen7b,rsat_llama1b,rsat_llama3b,rsat_llama8b
