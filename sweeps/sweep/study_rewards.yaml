# @package _global_
# The published reward beside grounding and three ablations, on a CPU
defaults:
  - override /exp: rsat_study

methods: [sft, rsat]

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      +ablation: full,grounded,no_faithfulness,no_parsimony,no_citation_validity
