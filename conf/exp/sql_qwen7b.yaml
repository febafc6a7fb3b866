# @package _global_
# sql_study on Qwen2.5-7B-Instruct with LoRA; needs a GPU
defaults:
  - /pipeline/sql
  - override /model: qwen7b
  - override /data: wtq
  - override /data@traces: sql_mix
  - override /template: sql
  - override /teacher: mined

methods: [zero_shot, sft, round_1, round_2, grpo]

traces:
  sources:
    business: {train_tables: 250}
decoding: {max_new_tokens: 160}
generate: {samples: 8}
sft: {epochs: 1, micro_batch: 16, checkpoint_every: 200}
grpo: {max_steps: 250, batch_size: 64, max_new_tokens: "${decoding.max_new_tokens}"}
