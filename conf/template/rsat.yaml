# @package _global_
defaults:
  - /reward/format
  - /reward/answer
  - /reward/citation_validity
  - /reward/faithfulness
  - /reward/parsimony
  - /reward/grounding
  - /reward/gold_citations
  - /reward/benchmarks

template:
  _target_: components.templates.rsat.Rsat
  max_prompt_tokens: 4096
  label_cells: false # true writes each cell's coordinates before it, in about 2.3 times the tokens

reward:
  _target_: components.scorers.reward.Reward
  weights:
    answer: 1.0
    citation_validity: 0.3
    faithfulness: 0.5
    parsimony: 0.2
    format: 1.0
    grounding: 0.0
  aliases: {answer: answer_f1}
  penalties: [format] # 0 for an output that parses, minus its weight for one that does not
