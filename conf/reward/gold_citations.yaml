# @package reward.scorers
citation_precision: {_target_: components.scorers.gold_citations.Precision}
citation_recall: {_target_: components.scorers.gold_citations.Recall}
citation_f1: {_target_: components.scorers.gold_citations.F1}
