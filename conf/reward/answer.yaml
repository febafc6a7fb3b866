# @package reward.scorers
answer_em:
  _target_: components.scorers.answer.ExactMatch
answer_f1:
  _target_: components.scorers.answer.TokenF1
