# @package _global_
# TaTToo's full reward and its four ablations
defaults:
  - override /exp: tattoo_qwen8b

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      +ablation: full,sft_only,no_tool,no_calibration,label_only
