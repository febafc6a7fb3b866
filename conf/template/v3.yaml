# @package _global_
defaults:
  - shared/craft
  - /reward/gold_citations
  - /reward/judge
  - /reward/judge_a

template:
  tags: [plan, reason, answer]

reward:
  weights: {judge: 1.0}
