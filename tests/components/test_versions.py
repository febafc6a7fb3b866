"""A stored result is reused until its component's version rises, so the two change together.

When one of these fails, raise the version, note it in CHANGELOG.md, and pin both anew.
"""

from collections import Counter

import pytest

from benchmarks.grounding import build_cheats
from components.data.synthetic.builtin import Builtin
from components.data.synthetic.builtin_multihop import BuiltinMultiHop
from components.grounding.scorer import Grounding
from components.teachers.teacher import Programmatic
from components.utils.hashing import compute_digest
from tests.support.grounding import make_grounding

TABLES = Builtin(limit=40).select("test")


def list_traces(examples):
    return [
        (e.question, e.answer, e.evidence.item_texts, [(s.text, s.citations) for s in e.steps])
        for e in examples
    ]


def compute_grounding_scores():
    outputs = [output for _, output in build_cheats(TABLES[:8])]
    return [f"{score.value:.3f}" for score in make_grounding()(outputs)]


RESULTS = {
    Builtin: lambda: list_traces(TABLES),
    BuiltinMultiHop: lambda: list_traces(BuiltinMultiHop(limit=40).select("test")),
    Programmatic: lambda: list_traces(Programmatic(seed=0).teach(TABLES, Counter())),
    Grounding: compute_grounding_scores,
}


@pytest.mark.parametrize(
    "component, version, pinned",
    [
        (Builtin, 1, "382e0f44d3f9cfcfaebb"),
        (BuiltinMultiHop, 1, "d6d141252bbf82861378"),
        (Programmatic, 3, "734f1be853ba4820a2c1"),
        (Grounding, 6, "cfd6dea3439c64a71757"),
    ],
)
def test_results_change_only_with_the_version(component, version, pinned):
    assert (component.version, compute_digest(RESULTS[component]())) == (version, pinned)
