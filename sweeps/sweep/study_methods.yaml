# @package _global_
# RSAT's four methods on SmolLM2 135M and 360M, at the study's size
defaults:
  - override /exp: rsat_study

audited: {sft: null, trained: null} # study_rewards has the removal test

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      model: smollm2_135m,smollm2_360m
