# @package reward.scorers.parsimony
_target_: components.scorers.citations.Parsimony
free_cells: 3
zero_at: 8
