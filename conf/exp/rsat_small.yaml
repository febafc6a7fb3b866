# @package _global_
# The quickstart with all four methods, sized for sweeps on a CPU
defaults:
  - quickstart

methods: [zero_shot, post_hoc, sft, rsat]
