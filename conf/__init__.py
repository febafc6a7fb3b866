"""Hydra configs. Hydra needs this file to find them in an installed package."""
