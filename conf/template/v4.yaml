# @package _global_
defaults:
  - shared/craft
  - /reward/gold_citations
  - /reward/judge

template:
  tags: [reason, answer]

reward:
  weights: {judge: 1.0}
