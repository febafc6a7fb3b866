# @package _global_
verifier_reward:
  weights: {calibration: 0, tool: 0}
