import json
from contextlib import suppress
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from components.records import Step, Table, Trace
from components.templates.rsat import Rsat
from components.templates.template import ParseError

VALID_OUTPUT = '{"reasoning_steps": [{"step": "s", "cited_cells": [[1, 2]]}], "answer": "a"}'

cells = st.lists(st.tuples(st.integers(-2, 99), st.integers(0, 9)))
steps = st.builds(Step, st.text(), cells | st.lists(st.integers(0, 30)))
traces = st.builds(Trace, st.lists(steps, max_size=4), st.text() | st.lists(st.text()))
keys = st.sampled_from(["reasoning_steps", "step", "claim", "cited_cells", "answer"])
json_values = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers() | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(keys, inner),
)


@given(traces)
def test_target_round_trips(trace):
    assert Rsat().parse(Rsat().target(trace)) == trace


@given(st.text() | json_values.map(json.dumps))
def test_parse_raises_only_parse_error(text):
    with suppress(ParseError):
        assert isinstance(Rsat().parse(text), Trace)


@pytest.mark.parametrize(
    "output",
    [
        f"  {VALID_OUTPUT}\n",
        f"```json\n{VALID_OUTPUT}\n```",
        f"Here it is:\n```\n{VALID_OUTPUT}\n```\n",
        f"<think>hm</think>{VALID_OUTPUT}",
        VALID_OUTPUT.replace('"answer"', '"final_answer"').replace('"step"', '"claim"'),
    ],
)
def test_valid_outputs_parse(output):
    assert Rsat().parse(output) == Trace([Step("s", [(1, 2)])], "a")


@pytest.mark.parametrize(
    "output",
    [
        "",
        VALID_OUTPUT[:-1],
        VALID_OUTPUT + VALID_OUTPUT,
        VALID_OUTPUT[:-1] + ', "answer": "b"}',
        VALID_OUTPUT[:-1] + ', "final_answer": "b"}',
        VALID_OUTPUT.replace("[[1, 2]]", "[1, 2]"),
        VALID_OUTPUT.replace("[[1, 2]]", "[[true, 2]]"),
        VALID_OUTPUT.replace('"a"', "null"),
        "[" * 100_000,
    ],
    ids=lambda output: output[-20:],
)
def test_malformed_outputs_raise(output):
    with pytest.raises(ParseError):
        Rsat().parse(output)


def test_numeric_answer_keeps_digits():
    assert Rsat().parse(VALID_OUTPUT.replace('"a"', "-20.30")).answer == "-20.30"


def test_table_format_escapes_cells(example):
    with_markup = replace(example, evidence=Table(["A", "B"], [["x\n[ROW 9] y | z", "1"]]))
    assert Rsat().task(with_markup, [0]).splitlines()[:2] == [
        "[HEADER] 0: A | 1: B",
        "[ROW 0] x [ROW 9] y \\| z | 1",
    ]
    assert "[ROW 1] [1, 0] Peru | [1, 1] 34" in Rsat(label_cells=True).task(example, [1])


def test_truncation_fits_budget_and_ignores_answer(example):
    def count_words(messages):
        return sum(len(message["content"].split()) for message in messages)

    table = Table(["Town", "People"], [[f"town{n}", str(n * 7)] for n in range(2000)])
    long_example = replace(
        example, question="How many live in town1500?", evidence=table, answer="10500"
    )
    prompt = Rsat(max_prompt_tokens=200).build_prompt(long_example, count_words)
    text = prompt.messages[-1]["content"]
    assert prompt.is_truncated
    assert 195 < count_words(prompt.messages) <= 200
    assert text.startswith("[HEADER] 0: Town | 1: People\n[ROW 0] town0")
    assert "[ROW 1500] town1500 | 10500" in text
    assert text.endswith(long_example.question)
    assert (
        Rsat(max_prompt_tokens=200).build_prompt(replace(long_example, answer="town7"), count_words)
        == prompt
    )
    assert Rsat(max_prompt_tokens=10).build_prompt(long_example, count_words) is None


def test_long_table_is_never_formatted_in_full(example):
    row_counts = []

    class RecordingRsat(Rsat):
        def task(self, example, visible_indices):
            row_counts.append(len(visible_indices))
            return super().task(example, visible_indices)

    table = Table(["Town"], [[f"town{n}"] for n in range(5000)])
    example = replace(example, question="Is town4000 listed?", evidence=table)
    prompt = RecordingRsat(max_prompt_tokens=100).build_prompt(example, lambda m: len(str(m)) // 4)
    assert 4000 in prompt.visible_indices
    assert max(row_counts) == 100


def test_steps_so_far_skips_reasoning(example):
    output = "<think>Hm.</think>" + VALID_OUTPUT.partition('], "answer')[0]
    assert Rsat().steps_so_far(example, output) == [Step("s", [(1, 2)])]
