# @package reward.scorers
judge_a: {_target_: components.judges.scorer.JudgeScorer, judge: "${judge}", template: "${template}", report: A}
