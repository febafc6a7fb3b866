# @package reward.scorers.grounding
_target_: components.grounding.scorer.Grounding
nli: ${nli}
