# @package _global_
# RSAT in minutes on a CPU: SmolLM2-135M on built-in tables
defaults:
  - /pipeline/rsat
  - /size/cpu
  - override /teacher: programmatic

methods: [zero_shot, sft, rsat]

data:
  train_limit: 120 # with fewer, one output in ten runs on without closing its JSON

sft:
  checkpoint_every: 30
