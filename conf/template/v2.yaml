# @package _global_
defaults:
  - shared/craft
  - /reward/citation
  - /reward/gold_citations
  - /reward/judge
  - /reward/judge_b

template:
  tags: [gold_docs, reason, answer]

reward:
  weights: {citation: 1.0, judge: 1.0}
