"""A step as JSON, in data files and in RSAT's outputs alike."""

from typing import Any

from components.records import Citation, Step

CITATION_TYPES = {"cited_cells": tuple, "cited_documents": int}


def serialize_step(step: Step) -> dict[str, Any]:
    cites_documents = any(isinstance(citation, int) for citation in step.citations)
    return {
        "step": step.text,
        "cited_documents" if cites_documents else "cited_cells": step.citations,
    }


def parse_citations(value: object) -> list[Citation] | None:
    """Return None unless `value` is a list of [row, column] pairs or of document numbers."""
    if not isinstance(value, list):
        return None
    if all(type(item) is int for item in value):
        return value
    if all(isinstance(cell, list) and list(map(type, cell)) == [int, int] for cell in value):
        return [(row, column) for row, column in value]
    return None


def parse_step_citations(record: dict[str, Any]) -> list[Citation] | None:
    """Return the cells and documents that `record` cites, or None if they are malformed."""
    citations: list[Citation] = []
    for key, expected_type in CITATION_TYPES.items():
        parsed = parse_citations(record.get(key, []))
        if parsed is None or not all(isinstance(citation, expected_type) for citation in parsed):
            return None
        citations += parsed
    return citations
