# @package reward.scorers.citation
_target_: components.scorers.gold_citations.GoldSet
