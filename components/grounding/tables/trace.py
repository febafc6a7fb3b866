"""Checks a trace about a table: its steps, their relevance to the question, and its answer."""

from components.grounding.result import GroundingResult
from components.grounding.stems import get_stems
from components.grounding.tables.answer import check_answer, find_answer_cells
from components.grounding.tables.context import QuestionContext, TraceState
from components.grounding.tables.relevance import check_relevance
from components.grounding.tables.sentences import strip_references
from components.grounding.tables.steps import check_step
from components.records import Cell, Step, format_answer
from components.scorers.scorer import ParsedOutput


def check_table_trace(context: QuestionContext, output: ParsedOutput) -> GroundingResult:
    trace = output.trace
    trace_stems = get_stems(strip_references(" ".join(step.text for step in trace.steps)))
    state = TraceState(context, trace_stems, get_stems(format_answer(trace.answer)))
    result = GroundingResult([])
    for step in trace.steps:
        cited = list_cited_cells(output, step)
        result.steps.append(claim := check_step(state, step.text, cited))
        hidden_count = len(set(step.citations)) - len(cited)
        claim.apply_penalty(
            "hidden_citation", "cites a cell that it was not shown", count=hidden_count
        )
    if not state.used_cells:
        return result.reject("no step speaks of a cell that it cites")
    answer_cells = find_answer_cells(state, trace.answer)
    check_relevance(result.relevance, state, answer_cells, trace)
    check_answer(result.answer, state, answer_cells, trace)
    return result


def list_cited_cells(output: ParsedOutput, step: Step) -> list[Cell]:
    """Return the distinct cells that `step` cites and that were in the prompt."""
    return sorted({c for c in step.citations if isinstance(c, tuple) and output.can_cite(c)})
