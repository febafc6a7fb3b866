# @package _global_
reward:
  weights:
    parsimony: 0
