# @package _global_
defaults:
  - /reward/format
  - /reward/answer
  - /reward/grounding
  - /reward/gold_citations
  - /reward/benchmarks
  - /reward/accuracy

template:
  _target_: components.templates.sql.Sql
  max_prompt_tokens: 4096
  constrain: true # false lets a model reason before its query, and write any SQL

reward:
  _target_: components.scorers.reward.Reward
  weights:
    answer: 1.0
    format: 0.2
    grounding: 0.0
  aliases: {answer: accuracy}
  penalties: [format] # 0 for a query that has a result, minus its weight for one that has none
