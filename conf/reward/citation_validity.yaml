# @package reward.scorers.citation_validity
_target_: components.scorers.citations.CitationValidity
