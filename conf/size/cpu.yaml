# @package _global_
# Sizes and settings that let a 135M model learn a format in minutes on a CPU.
data:
  train_limit: 80
  validation_limit: 4
  limit: 40

template:
  max_prompt_tokens: 1024

decoding:
  max_new_tokens: 200

sft:
  lora: {r: 16, alpha: 32, dropout: 0.0}
  epochs: 1
  batch_size: 2
  learning_rate: 2.0e-3
  checkpoint_every: 20

grpo:
  lora: {r: 16, alpha: 32}
  max_steps: 16
  batch_size: 4
  group_size: 4
  temperature: 1.0
  learning_rate: 1.0e-4
  max_new_tokens: 160
  checkpoint_every: 4
