# @package reward.scorers.faithfulness
_target_: components.scorers.citations.Faithfulness
nli: ${nli}
