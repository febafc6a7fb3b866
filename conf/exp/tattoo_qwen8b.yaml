# @package _global_
# TaTToo: a Qwen3-8B verifier searching for R1-Distill-Qwen-14B; reviews=model uses API models
defaults:
  - /pipeline/tattoo
  - override /model: qwen3_8b
  - override /model@policy: r1_qwen14b
  - override /template: tattoo
  - override /data: tattoo_mix
  - override /data@traces: wtq

# These settings are Footnote's own.
sft:
  epochs: 1
  batch_size: 64
  learning_rate: 1.0e-4
  checkpoint_every: 100
grpo:
  max_steps: 300
  batch_size: 256 # 32 steps to review, 8 samples each
  learning_rate: 1.0e-5
