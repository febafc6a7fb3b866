"""Checkpoint loading, tokenization, batching and the NLI model."""
