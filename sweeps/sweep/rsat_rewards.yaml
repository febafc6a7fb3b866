# @package _global_
# The full reward and three ablations, on Qwen 7B and Llama 8B
defaults:
  - override /exp: rsat_qwen7b

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      model: qwen7b,llama8b
      +ablation: full,no_faithfulness,no_parsimony,no_citation_validity
