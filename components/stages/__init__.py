"""Stages: named inputs in, a directory and metrics out."""
