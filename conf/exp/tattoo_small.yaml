# @package _global_
# TaTToo's quickstart with more data and more questions: about an hour on a CPU
defaults:
  - tattoo_quickstart

data: {train_limit: 170, limit: 60}
step_data: {limit: 30}
grpo: {max_steps: 8}
