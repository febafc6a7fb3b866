# @package _global_
reward:
  weights:
    judge: 0
