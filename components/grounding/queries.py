"""Checks a trace that the SQL engine derived from a query.

Its steps hold by construction, so only the query's reading of the question can be wrong.
"""

from components.grounding.result import ClaimResult, GroundingResult
from components.records import Example, Trace, format_answer
from components.scorers.checks.finding import Finding
from components.tables.sql.problems import find_query_problems


def check_query_trace(example: Example, trace: Trace) -> GroundingResult:
    assert trace.query is not None
    computed = Finding("verified", "computed by the query")
    result = GroundingResult([ClaimResult(findings=[computed]) for _ in trace.steps])
    if not trace.steps or not format_answer(trace.answer):
        return result.reject("the query has no result")
    problems = find_query_problems(example, trace.query)
    for reason, name in problems.items():
        result.answer.apply_penalty(name, reason)
    if problems:
        result.answer.add_finding(Finding("unverified", "the query may misread the question"))
    else:
        result.answer.add_finding(Finding("verified", "the query accounts for the question"))
    return result
