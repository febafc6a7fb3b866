# @package reward.scorers
judge_b: {_target_: components.judges.scorer.JudgeScorer, judge: "${judge}", template: "${template}", report: B}
