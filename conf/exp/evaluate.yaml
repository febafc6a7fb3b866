# @package _global_
# Evaluate any model, local or served, without training it
defaults:
  - /pipeline/evaluate

pipeline:
  test_data:
    stage: {part: whole} # nothing is trained, so nothing is held out
