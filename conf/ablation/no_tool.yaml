# @package _global_
verifier_reward:
  weights:
    tool: 0
