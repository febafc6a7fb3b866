# @package _global_
# RSAT on Qwen2.5-7B, rewarded for grounding in place of faithfulness, with the removal test
defaults:
  - rsat_qwen7b
  - /ablation/grounded
  - /audit/removal
