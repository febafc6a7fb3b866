# @package _global_
reward:
  weights:
    faithfulness: 0
