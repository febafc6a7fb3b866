"""Public benchmarks, from local files or downloaded."""
