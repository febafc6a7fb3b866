"""Helpers for files, hashing, credentials and terminal output."""
