# @package reward.scorers
judge: {_target_: components.judges.scorer.JudgeScorer, judge: "${judge}", template: "${template}", report: mean}
judge_all: {_target_: components.judges.scorer.JudgeScorer, judge: "${judge}", template: "${template}", report: all}
judge_c: {_target_: components.judges.scorer.JudgeScorer, judge: "${judge}", template: "${template}", report: C}
judge_d: {_target_: components.judges.scorer.JudgeScorer, judge: "${judge}", template: "${template}", report: D}
