# @package _global_
# RSAT's format on WTQ questions, on a CPU, after SFT on the published traces
defaults:
  - /pipeline/rsat
  - /size/cpu
  - override /data: wtq
  - override /data@traces: rsat_traces

methods: [sft]

data: {limit: 400}
traces: {max_characters: 1000, train_limit: null, validation_limit: 6}
decoding: {max_new_tokens: 224}
sft: {max_target_tokens: 224, batch_size: 4, checkpoint_every: 50}
