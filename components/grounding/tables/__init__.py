"""Grounding of traces about tables: citations, relevance and the answer."""
