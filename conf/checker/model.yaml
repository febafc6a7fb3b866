# @package reward.scorers.grounding.checker
# A generator writes a query for each table claim that execution leaves unverified.
# Use with +checker=model. See docs/grounding.md.
defaults:
  - /model@generator: server
_target_: components.grounding.tables.model_checks.QueryChecker
sampling: {max_new_tokens: 256, temperature: 0.0}
