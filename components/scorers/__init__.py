"""Scorers: reward terms and metrics."""
