"""Footnote from Python: ask a trained model about a table or documents. See docs/asking.md."""

from components.formats.table_options import TableOptions
from footnote.answerer import Answerer, CitedAnswer, CitedStep, read_evidence

__all__ = ["Answerer", "CitedAnswer", "CitedStep", "TableOptions", "read_evidence"]
