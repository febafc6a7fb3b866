"""Column types, and question generation for tables."""
