import pytest
from hypothesis import given
from hypothesis import strategies as st

from components.templates.tattoo import Tattoo
from components.templates.template import ParseError


@pytest.mark.parametrize(
    "output",
    [
        "Peru is there.\n\nIt has Lima.\n\nAnswer: Lima",
        "Step 1: Peru is there.\nStep 2: It has Lima.\n**Final Answer:** Lima",
        "1. Peru is there.\n2. It has Lima.\n\nThus, the answer is:\n\n### Answer\nLima\nIt is.",
        "Answer: Lima\n\nPeru is there.\n\nIt has Lima.",
        "1. Peru is there.\n\n2. It has Lima. So the answer is Lima",
        "<think>\nPeru is there.\n\nIt has Lima.\n</think>\n\n$\\boxed{\\text{Lima}}$",
        "Peru is there.\n</think>It has Lima.\n\nAnswer:\n\\boxed{Lima}\n\nHope that helps.",
    ],
)
def test_step_and_answer_notations_parse(output):
    trace = Tattoo().parse(output)
    assert [step.text for step in trace.steps] == ["Peru is there.", "It has Lima."]
    assert trace.answer == "Lima"


@pytest.mark.parametrize(
    "output", ["It is Lima.", "<think>Answer: Lima", "Answer:", "Answer: Lima\n\nAnswer: Sucre"]
)
def test_missing_or_conflicting_answer_raises(output):
    with pytest.raises(ParseError):
        Tattoo().parse(output)


def test_steps_get_kind_and_quoted_cells(example):
    output = "The row of Peru.\n\nThe Millions of Peru is 34.\n\n34 is over 12.\n\nAnswer: 34"
    steps = Tattoo().parse_with_evidence(example, output).steps
    assert [step.kind for step in steps] == ["retrieval", "schema", "reasoning"]
    assert [step.citations for step in steps] == [[(1, 0)], [(1, 0), (1, 1)], []]


@given(
    st.lists(st.sampled_from(["Answer:", "\n", "</think>", "<think>", "\\boxed{", "}", " a", "*"]))
)
def test_parse_raises_only_parse_error(fragments):
    try:
        assert Tattoo().parse("".join(fragments)).answer
    except ParseError as error:
        assert str(error)
