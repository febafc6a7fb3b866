# @package _global_
# CRAFT's full reward, without the judge, and without citations
defaults:
  - override /exp: craft_qwen7b

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      +ablation: full,no_judge,no_citation
