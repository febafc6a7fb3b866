# @package _global_
# Every search at each N, with the verifier, the NLI model and a discriminative PRM
defaults:
  - override /exp: tattoo_qwen8b

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      step_scorer: verifier,nli,prm
