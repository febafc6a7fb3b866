# @package _global_
# CRAFT in about 10 minutes on a CPU: SmolLM2-135M, an SFT warm start and the NLI judge
defaults:
  - /pipeline/craft
  - /size/cpu
  - override /data: builtin_multihop
  - override /template: v1

grpo_start: train_sft

grpo:
  max_steps: 22
