import re
from collections import Counter
from dataclasses import replace
from decimal import Decimal
from itertools import islice
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from components.contract import UserError
from components.data.benchmarks.wtq import Wtq
from components.data.synthetic.builtin import Builtin
from components.generators.generator import Completion, Generator, SamplingParams
from components.records import Step, Table, Trace
from components.tables.generation.traced.questions import generate_examples
from components.teachers.parroting import Parroting
from components.teachers.teacher import DatasetTeacher, ModelTeacher, Programmatic, find_trace_error
from components.templates.rsat import Rsat
from components.text.answer_match import is_exact_match
from tests.support.project import SHARED, needs_shared


def solve_question(example):
    """Answers a generated question from its words and the table alone."""
    table, question = example.evidence, example.question
    column = max((h for h in table.headers[1:] if h in question), key=len)
    cells = {row[0]: row[table.headers.index(column)] for row in table.rows}
    named = [name for name in cells if re.search(rf"\b{name}\b", question)]
    pick = max if re.search("high|largest", question) else min

    def parse_cell(text):
        return Decimal(re.sub("[$,]", "", text))

    match example.metadata["kind"]:
        case "look_up":
            return cells[named[0]]
        case "sum":
            return str(sum(parse_cell(cells[name]) for name in named))
        case "superlative" | "comparison":
            return pick(named or cells, key=lambda name: parse_cell(cells[name]))
    *_, relation, value = question.rstrip("?").split()
    if relation not in ("above", "below"):
        return str(list(cells.values()).count(value))
    sign = 1 if relation == "above" else -1
    return str(sum(sign * (parse_cell(cell) - parse_cell(value)) > 0 for cell in cells.values()))


@pytest.mark.slow
def test_builtin_answers_are_exact_and_varied():
    examples = Builtin().select("test")
    for example in examples:
        assert is_exact_match(solve_question(example), example), example
        for step in example.steps:
            cited = [example.evidence.rows[row][column] for row, column in step.citations]
            assert "of them" in step.text or all(cell in step.text for cell in cited)
    kinds = Counter(example.metadata["kind"] for example in examples)
    assert len(kinds) == 5
    assert min(kinds.values()) > 50
    assert len({tuple(example.evidence.headers) for example in examples}) > 200


@pytest.mark.slow
def test_builtin_is_seeded_and_splits_are_disjoint():
    train = {e.evidence_id for s in (0, 1) for e in islice(Builtin(seed=s).read("train"), 300)}
    test = Builtin().select("test")
    assert test == Builtin().select("test") != Builtin(seed=1).select("test")
    assert not train & {example.evidence_id for example in test}


CELLS = st.sampled_from(["", "1", "2", "-3.5", "1,200", "$4", "5%", "a", "A", "Total", "x y"])
TABLES = st.integers(1, 4).flatmap(
    lambda width: st.builds(
        Table,
        st.lists(st.sampled_from(["", "A", "B", "Year"]), min_size=width, max_size=width),
        st.lists(st.lists(CELLS, min_size=width, max_size=width), max_size=6),
    )
)


@given(TABLES)
def test_generated_traces_are_valid_for_any_table(table):
    for example in generate_examples(table, 6, Random(0), "t"):
        assert example.answer
        assert find_trace_error(example, Trace(example.steps, example.answer)) is None


def test_total_row_is_never_the_maximum():
    table = Table(["Team", "Wins"], [["Ash", "3"], ["Elm", "5"], ["Total (all teams)", "8"]])
    examples = generate_examples(table, 30, Random(0), "t")
    assert {"Ash", "Elm", "8"} <= {example.answer for example in examples}
    assert all(row < 2 for example in examples for row, _ in example.gold_citations)


@pytest.mark.slow
@needs_shared
def test_programmatic_teacher_covers_real_tables(tmp_path):
    examples = Wtq(url="", cache=tmp_path, root=SHARED / "data").select("test")
    taught = Programmatic(seed=0).teach(examples, Counter())
    assert len(taught) > 0.9 * len(examples)
    assert max(len(example.evidence.rows) for example in taught) <= 12


def test_dataset_teacher_drops_invalid_traces(example):
    valid, invalid = (replace(example, steps=[Step("s", [(row, 0)])]) for row in (0, 7))
    dropped = Counter()
    assert DatasetTeacher().teach([valid, invalid, example], dropped) == [valid]
    assert dropped == {"bad_citation": 1, "no_trace": 1}
    with pytest.raises(UserError, match="teacher=programmatic"):
        DatasetTeacher().teach([example], Counter())


class ScriptedGenerator(Generator):
    def __init__(self, *rounds):
        self.rounds = iter(rounds)

    def count_tokens(self, messages):
        return 1

    def generate(self, requests, sampling):
        return [[Completion(text, "stop")] for text in next(self.rounds)]


def test_model_teacher_filters_and_retries(example):
    def format_output(cell=(1, 2), steps=2, answer="Lima"):
        return Rsat().target(Trace([Step("s", [cell])] * steps, answer))

    invalid_outputs = [
        format_output(cell=(5, 0)),
        format_output(steps=9),
        format_output(answer="Sucre"),
        "no",
    ]
    generator = ScriptedGenerator(
        [format_output(), "oops", *invalid_outputs], [format_output(steps=3), *invalid_outputs]
    )
    dropped = Counter()
    examples = [replace(example, id=str(number)) for number in range(6)]
    taught = ModelTeacher(generator, Rsat(), SamplingParams(9), seed=0).teach(examples, dropped)
    assert [(e.id, len(e.steps)) for e in taught] == [("0", 2), ("1", 3)]
    assert dropped == {"bad_citation": 1, "step_count": 1, "wrong_answer": 1, "unparsed": 1}


@pytest.mark.slow
def test_parroting_teacher_restates_an_uncited_cell():
    examples = list(islice(Builtin().read("train"), 200))
    honest = Programmatic(seed=0)
    valid = honest.teach(examples, Counter())
    taught = Parroting(honest, share=0.25, seed=0).teach(examples, Counter())
    parrots = [new for new, old in zip(taught, valid, strict=True) if new != old]
    assert 35 < len(parrots) < 65
    assert [e.answer for e in taught] == [e.answer for e in valid]
    for example in parrots:
        (step,) = example.steps
        (cell,) = step.citations
        assert cell not in example.gold_citations and example.evidence.get_text(cell) in step.text
