"""The grounding score: whether the chain from question to evidence to answer holds."""
