"""Data sources: each yields the examples of a split."""
