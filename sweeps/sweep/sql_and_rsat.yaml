# @package _global_
# template=sql beside RSAT's format on the same WTQ questions, on SmolLM2 135M and 360M
defaults:
  - override /exp: sql_quickstart

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      model: smollm2_135m,smollm2_360m
      exp: sql_quickstart,rsat_wtq_mined,rsat_wtq_published
