# @package _global_
# Citations by execution in 20 minutes on a CPU: SmolLM2-135M learns to query WTQ and spreadsheets
defaults:
  - /pipeline/sql
  - override /data@traces: sql_mix
  - override /data: wtq
  - override /template: sql
  - override /teacher: mined

data:
  limit: 400

teacher:
  max_mined: 680

sft:
  lora: null
  freeze_embeddings: true
  epochs: 1
  batch_size: 8
  micro_batch: 8
  learning_rate: 3.0e-4
  warmup: 0.03
  schedule: linear
  checkpoint_every: 50

grpo:
  lora: {r: 16, alpha: 32}
  max_steps: 100
  batch_size: 32
  micro_batch: 32
  temperature: 0.8
  learning_rate: 2.0e-5
  max_new_tokens: ${decoding.max_new_tokens}
  checkpoint_every: 25

decoding:
  max_new_tokens: 96

generate:
  samples: 4
