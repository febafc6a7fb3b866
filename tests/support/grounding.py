"""Scores one trace with `grounding`, by default with an NLI model that is always neutral."""

from benchmarks.grounding import ConstantNli
from components.grounding.scorer import Grounding
from components.records import Example, Step, Trace
from components.scorers.scorer import ParsedOutput


def make_grounding(result=ConstantNli.result, checker=None):
    nli = ConstantNli(name="not/needed")
    nli.result = result
    return Grounding(nli, checker)


def score_trace(evidence, question, steps, answer, visible_indices=None, scorer=None):
    trace = Trace([Step(*step) for step in steps], answer)
    output = ParsedOutput(
        Example("q", question, evidence, "unseen"), "", trace, None, visible_indices
    )
    return (scorer or make_grounding())([output])[0]
