"""Judges: verdicts on whether a trace holds together."""
