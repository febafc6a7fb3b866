# @package _global_
defaults:
  - /reward/format
  - /reward/answer
  - /reward/grounding
  - /reward/gold_citations
  - /reward/benchmarks

template:
  _target_: components.templates.tattoo.Tattoo
  max_prompt_tokens: 4096

reward:
  _target_: components.scorers.reward.Reward
  weights: {format: 1.0, answer: 1.0, grounding: 0.0}
  aliases: {answer: answer_em}
