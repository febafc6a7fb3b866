# @package reward.scorers.format
_target_: components.scorers.answer.Format
