# @package _global_
# RSAT on a CPU, large enough to measure: 60 GRPO steps, 150 questions and the removal test
defaults:
  - rsat_small
  - /audit/removal

audited: {zero_shot: null} # it cites nothing
data: {limit: 150, train_limit: 480, validation_limit: 16}
sft: {batch_size: 4}
grpo: {max_steps: 60, batch_size: 8, learning_rate: 2.0e-4}
