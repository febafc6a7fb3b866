# @package reward.scorers.accuracy
# Each benchmark's own measure, and exact match for any other data.
_target_: components.scorers.benchmark.FirstThatApplies
scorers:
  - ${reward.scorers.tablebench_score}
  - ${reward.scorers.mmqa_em}
  - ${reward.scorers.denotation_accuracy}
  - ${reward.scorers.tabfact_accuracy}
  - ${reward.scorers.answer_em}
