# @package _global_
defaults:
  - /reward/format
  - /reward/answer
  - /reward/grounding
  - /reward/benchmarks

template:
  _target_: components.templates.craft.Craft
  max_prompt_tokens: 7680 # with 512 new tokens, the published 8,192

reward:
  _target_: components.scorers.reward.Reward
  weights: {format: 1.0, answer: 1.0, grounding: 0.0}
  aliases: {answer: answer_em}
