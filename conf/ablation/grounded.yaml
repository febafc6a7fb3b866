# @package _global_
# Grounding takes the place of faithfulness, and of parsimony, which counts cells.
reward:
  weights: {grounding: 1.0, faithfulness: 0, parsimony: 0}
