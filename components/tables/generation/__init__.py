"""Writes questions with their queries, of the kinds that people ask about business tables."""
