# @package _global_
reward:
  weights:
    citation_validity: 0
