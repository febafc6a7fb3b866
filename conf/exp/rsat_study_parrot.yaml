# @package _global_
# rsat_study from a start that sometimes parrots: does a reward spread that, or remove it?
defaults:
  - rsat_study
  - override /teacher: parroting

methods: [sft, rsat]
