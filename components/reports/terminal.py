"""Formats results and an example answer as plain text for a terminal."""

from collections.abc import Mapping, Sequence
from itertools import batched
from textwrap import shorten

from tabulate import tabulate

from components.formats.predictions import StepResult
from components.records import Citation, Evidence, Example, Trace, format_answer, get_item_index
from components.reports.intervals import format_estimate
from components.reports.summary import MethodSummary
from components.templates.evidence import format_evidence
from components.utils.terminal import sanitize_terminal_text

METHODS_PER_TABLE = 4
MAX_ITEMS = 8  # the rows or documents that are printed with an answer
MAX_CITATIONS = 8  # the citations that are quoted for a step
MAX_LINE_LENGTH = 200
MAX_QUOTE_LENGTH = 60


def format_results(methods: Mapping[str, MethodSummary], scored_with: Mapping[str, str]) -> str:
    """Return tables with a column for each method, and a row for each measure and nonzero count."""
    measures = dict.fromkeys(name for method in methods.values() for name in method["overall"])
    counts = dict.fromkeys(name for m in methods.values() for name, n in m["counts"].items() if n)
    tables = []
    for names in batched(methods, METHODS_PER_TABLE):
        means = [methods[name]["overall"] for name in names]
        rows = [
            [measure, *(format_estimate(m[measure]) if measure in m else "" for m in means)]
            for measure in measures
        ]
        rows += [[count, *(str(methods[n]["counts"][count]) for n in names)] for count in counts]
        tables.append(tabulate(rows, ["mean [95% interval]", *names], disable_numparse=True))
    notes = [f"{role}: {name}" for role, name in scored_with.items()]
    return sanitize_terminal_text("\n".join(["\n\n".join(tables), *notes]))


def format_cited_answer(
    example: Example, trace: Trace, grounding: Sequence[StepResult] = ()
) -> str:
    """Return the evidence, the question and `trace`, with each step's citations and `grounding`."""
    evidence = example.evidence
    indices: Sequence[int] = range(len(evidence.item_texts))
    if len(indices) > MAX_ITEMS:
        valid_citations = filter(evidence.contains_citation, trace.citations)
        indices = sorted(set(map(get_item_index, valid_citations)))[:MAX_ITEMS]
    evidence_lines = format_evidence(evidence, indices).splitlines()
    lines = [shorten(line, MAX_LINE_LENGTH) for line in evidence_lines]
    lines.append(f"Question: {example.question}")
    lines += [f"Plan: {item}" for item in trace.plan or []]
    if trace.query:
        lines.append(f"Query: {trace.query}")
    for number, step in enumerate(trace.steps, 1):
        lines.append(f"{number}. {step.text}")
        lines.append(f"   cites {_format_citations(evidence, step.citations)}")
        if number <= len(grounding):
            lines.append(f"   {shorten(grounding[number - 1]['reason'], MAX_LINE_LENGTH)}")
    lines.append(f"Answer: {format_answer(trace.answer)} (gold: {format_answer(example.answer)})")
    return sanitize_terminal_text("\n".join(f"  {line}" for line in lines))


def _format_citations(evidence: Evidence, citations: Sequence[Citation]) -> str:
    quotes = []
    for citation in citations[:MAX_CITATIONS]:
        exists = evidence.contains_citation(citation)
        text = shorten(evidence.get_text(citation), MAX_QUOTE_LENGTH) if exists else "(none)"
        quotes.append(f"{[citation] if isinstance(citation, int) else list(citation)} {text}")
    if len(citations) > MAX_CITATIONS:
        quotes.append(f"and {len(citations) - MAX_CITATIONS:,} more")
    return "; ".join(quotes) or "nothing"
