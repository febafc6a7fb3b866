# @package _global_
# The full reward and three ablations, on a CPU
defaults:
  - override /exp: quickstart

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      +ablation: full,no_faithfulness,no_parsimony,no_citation_validity
