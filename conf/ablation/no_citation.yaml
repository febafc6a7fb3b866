# @package _global_
reward:
  weights:
    citation: 0
