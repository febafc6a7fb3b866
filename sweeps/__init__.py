"""Multirun grids, in `sweep/`."""
