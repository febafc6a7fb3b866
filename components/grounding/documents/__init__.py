"""Grounding of traces about documents: claims, relevance and the answer."""
