# @package _global_
# RSAT as published, on Qwen2.5-7B-Instruct
defaults:
  - /pipeline/rsat
  - override /model: qwen7b
  - override /data: rsat_mix
  - override /data@traces: rsat_traces

data:
  train_limit: 500
  limit: 500
