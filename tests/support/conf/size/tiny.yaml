# @package _global_
defaults:
  - /reward/checksum

model: {name: "${oc.env:TINY_POLICY}", device: cpu}
nli: {name: "${oc.env:TINY_NLI}", device: cpu}
data: {train_limit: 12, validation_limit: 2, limit: 6}
reward:
  weights: {checksum: 1}
decoding: {max_new_tokens: 12}
sft: {max_steps: 5, checkpoint_every: 2, learning_rate: 1.0e-3, lora: {r: 4, dropout: 0.1}}
grpo:
  max_steps: 5
  checkpoint_every: 2
  batch_size: 8
  group_size: 4
  max_new_tokens: 12
  learning_rate: 1.0e-2
  kl: 0.04
