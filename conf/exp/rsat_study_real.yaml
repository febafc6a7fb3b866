# @package _global_
# RSAT on a CPU, on 150 real questions about small tables, after SFT on the published traces
defaults:
  - /pipeline/rsat
  - /size/cpu
  - override /data: rsat_mix
  - override /data@traces: rsat_traces

data:
  max_characters: 500
  train_limit: 60
  limit: 150
  sources: {fetaqa: {train_split: validation}, tabfact: {train_split: validation}}
traces: {max_characters: 500, train_limit: 240, validation_limit: 6}
decoding: {max_new_tokens: 224}
sft: {max_target_tokens: 224, checkpoint_every: 30}
grpo: {max_steps: 60, max_new_tokens: 224, learning_rate: 2.0e-4}
