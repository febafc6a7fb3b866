# @package _global_
# CRAFT on a CPU, large enough to measure: 60 GRPO steps and 150 questions
defaults:
  - craft_quickstart

methods: [sft, craft]
data: {limit: 150}
grpo: {max_steps: 60}
