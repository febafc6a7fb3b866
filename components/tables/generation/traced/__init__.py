"""Questions whose cited traces are written by program, for the teachers and the built-in data."""
