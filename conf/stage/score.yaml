# @package _global_
score:
  _target_: components.stages.score.ScoreStage
  template: ${template}
  scorers: ${reward.scorers}

report:
  _target_: components.stages.report.Report
  reward: ${reward}
  template: ${template}
  group_by: method # a field of the predictions
