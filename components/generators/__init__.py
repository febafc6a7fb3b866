"""Generators: completions from messages."""
