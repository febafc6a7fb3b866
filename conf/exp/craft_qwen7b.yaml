# @package _global_
# CRAFT as published, on Qwen2.5-7B-Instruct; needs the judge's server
defaults:
  - /pipeline/craft
  - override /model: qwen7b
  - override /data: craft_mix
  - override /template: v1
  - override /judge: qwen3_30b

data:
  train_limit: 20000

decoding:
  max_new_tokens: 512

sft:
  lora: null
  epochs: 4
  batch_size: 64
  learning_rate: 5.0e-6
  weight_decay: 0.01
  checkpoint_every: 250

grpo:
  lora: null
  max_steps: 312
  batch_size: 512 # 64 questions of 8
  learning_rate: 3.0e-6
  max_new_tokens: 512
  temperature: 1.0
  top_p: 0.9
  top_k: 20
  kl: 0.04
  checkpoint_every: 26 # at 7B, the weights and Adam's state take about 90 GB
