from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from components.generators.generator import Completion, Generator, SamplingParams
from components.grounding.execution.table_index import get_table_index
from components.grounding.tables.model_checks import QueryChecker
from components.models.nli import NliResult
from components.records import Example, Step, Table, Tables, Trace
from components.scorers.scorer import ParsedOutput, score_parsed_outputs
from components.tables.sql.database import get_database
from tests.support.grounding import make_grounding, score_trace

TABLE = Table(
    ["Team", "Wins", "Goals"],
    [["Bay City", "12", "40"], ["Elm Town", "7", "55"], ["Oak Vale", "20", "31"]],
)
BAY = ("The Wins of Bay City is 12.", [(0, 0), (0, 1)])
ELM = ("The Wins of Elm Town is 7.", [(1, 0), (1, 1)])
ALL = ("The Wins values are 12, 7, 20.", [(0, 1), (1, 1), (2, 1)])
OAK_MOST = ("The highest Wins is 20, for Oak Vale.", [(2, 0), (2, 1)])
VAGUE = ("Bay City dominated its rivals with 12 Wins in consecutive weeks.", BAY[1])
BOTH = [(0, 1), (1, 1)]
LOOKUP = "What is the Wins of Bay City?"
SUM = "What is the total Wins of Bay City and Elm Town?"
MOST = "Which Team has the highest Wins?"
COUNT = "How many rows have Wins above 7?"
CHOICE = "Which has the higher Wins, Bay City or Elm Town?"
VERIFY = "Verify: Bay City has 99 Wins"
REFUTATION = ("The statement claims 99 Wins, but the table gives Bay City 12.", BAY[1])


@pytest.mark.parametrize(
    "question, steps, answer",
    [
        (LOOKUP, [BAY], "12"),
        (LOOKUP, [BAY], BAY[0]),
        (VERIFY, [REFUTATION], "refuted"),
        (SUM.replace("total", "average"), [BAY, ELM, ("(12 + 7) / 2 = 9.5", [])], "9.5"),
        (SUM, [BAY, ELM, ("12 plus 7 is 19.", [])], "19"),
        (MOST, [ALL, OAK_MOST], "Oak Vale"),
        (COUNT, [ALL, ("The Wins is above 7 in 2 of them.", [(0, 1), (2, 1)])], "2"),
        (CHOICE, [BAY, ELM, ("12 is higher than 7.", BOTH)], "Bay City"),
    ],
)
def test_correct_trace_is_verified(question, steps, answer):
    score = score_trace(TABLE, question, steps, answer)
    assert score.value > 0.9 and score.metrics["verified"] == 1, score.reason
    assert [step.reason.partition(":")[0] for step in score.steps] == ["verified"] * len(steps)


@pytest.mark.parametrize(
    "question, steps, answer, reason",
    [
        (LOOKUP, [ELM], "7", "too little of what the question names"),
        (LOOKUP, [BAY, ELM], "7", "answer contradicted"),
        (LOOKUP, [("The Wins of Bay City is 7.", [(0, 0), (1, 1)])], "7", "step 1 contradicted"),
        (LOOKUP, [("The Wins of Bay City is 40.", [(0, 0), (0, 2)])], "40", "step 1 contradicted"),
        (LOOKUP, [("The Wins of Bay City is not 12.", BAY[1])], "12", "step 1 contradicted"),
        (LOOKUP, [("Bay City has 12 Wins.", [(0, 0), (0, 2)])], "12", "states a Wins that no step"),
        (
            MOST,
            [ALL, ("The leader, with 20, is Oak Vale.", [(1, 0), (2, 1)])],
            "Oak Vale",
            "cites 'Elm Town'",
        ),
        (LOOKUP, [("The Team in row 1 is Bay City.", [(1, 0)]), BAY], "12", "step 1 contradicted"),
        (LOOKUP, [BAY], "Bay City", "only repeats the question"),
        (LOOKUP, [BAY], "yes", "no supported step arrives"),
        (VERIFY, [REFUTATION], "entailed", "answer contradicted"),
        (
            "Verify: Bay City has 12 Wins",
            [("This statement suggests Bay City has 12 Wins.", BAY[1]), ("It is confirmed.", [])],
            "entailed",
            "repeats the claim",
        ),
        (
            SUM,
            [(BAY[0], [(0, 0)]), (ELM[0], [(1, 0)]), ("12 plus 7 is 19.", [])],
            "19",
            "no step cites",
        ),
        (SUM, [BAY, ELM, ("12 plus 7 is 5.", BOTH)], "5", "is false"),
        (SUM, [BAY, ELM], "7", "gives 19"),
        ("What is the total Wins?", [BAY, ELM, ("12 plus 7 is 19.", BOTH)], "19", "gives 39"),
        (MOST, [("Oak Vale 20", OAK_MOST[1])], "Oak Vale", "claims nothing"),
        (MOST, [BAY, OAK_MOST], "Bay City, Oak Vale", "answer contradicted"),
        (MOST, [ALL, ("The highest Wins is 12, for Bay City.", BAY[1])], "Bay City", "in row 2"),
        (MOST, [("Team is Oak Vale", [(2, 0)])], "Oak Vale", "nothing that shows why"),
        (COUNT, [ALL, ("The Wins is above 7 in 3 of them.", ALL[1])], "3", "gives 2"),
        (CHOICE, [BAY, ELM, ("12 is higher than 7.", BOTH)], "Elm Town", "gives Bay City"),
        ("Which Team is listed after Bay City?", [BAY, OAK_MOST], "Oak Vale", "gives Elm Town"),
    ],
)
def test_violation_scores_low_and_is_named(question, steps, answer, reason):
    score = score_trace(TABLE, question, steps, answer)
    assert score.value <= 0.5 and reason in score.reason, score.reason


@pytest.mark.parametrize(
    "header, west, summary",
    [
        *(("Units", west, []) for west in ("", "NA", "-", "(410)", "#N/A")),
        *((header, "410", []) for header in ("Units (k)", "Units sold")),
        *(("Units", "410", [[label, "4133"]]) for label in ("Total", "Sum", "All")),
    ],
)
def test_extremes_skip_missing_values_and_summary_rows(header, west, summary):
    rows = [["North", "1200"], ["South", "980"], ["East", "1543"], ["West", west], *summary]
    values = []
    for row, (name, units) in enumerate(rows):
        steps = [(f"{name} has the highest units, {units}.", [(row, 0), (row, 1)])]
        table = Table(["Region", header], rows)
        values.append(score_trace(table, "Which region has the highest units?", steps, name).value)
    assert values.pop(2) > 0.9 and max(values) <= 0.5


@pytest.mark.parametrize(
    "cells, total",
    [(["1,200", "(500)", "300"], "700"), (["1.234,50", "250,25", "300,10"], "1484,75")],
)
def test_steps_may_quote_the_notation_of_the_table(cells, total):
    table = Table(
        ["Region", "Profit"], list(map(list, zip(["North", "East", "West"], cells, strict=True)))
    )
    north = (f"North has a Profit of {cells[0]}.", [(0, 0), (0, 1)])
    east = (f"East has the lowest Profit, {cells[1]}.", [(1, 0), (1, 1)])
    steps = [north, east, (f"{cells[0]} + {cells[1]} = {total}", BOTH)]
    score = score_trace(table, "What is the total Profit of North and East?", steps, total)
    assert score.value > 0.9, score.reason


def test_unverified_step_caps_score_even_if_entailed():
    scores = [
        score_trace(TABLE, LOOKUP, [VAGUE, BAY], "12", scorer=make_grounding(result))
        for result in (NliResult(1, 0), NliResult(0, 1))
    ]
    assert scores[0].value == 0.7
    assert scores[0].metrics == pytest.approx(
        {"verified": 2 / 3, "contradicted": 0, "unverified": 1 / 3}
    )
    assert scores[0].steps[0].value > scores[1].steps[0].value


def test_padding_does_not_dilute_a_contradiction():
    wrong = ("The Wins of Bay City is 15.", BAY[1])
    assert score_trace(TABLE, LOOKUP, [wrong] + [BAY] * 9, "12").value <= 0.3


def test_hidden_cells_earn_nothing():
    assert score_trace(TABLE, LOOKUP, [BAY], "12", visible_indices=[1, 2]).value == 0


@pytest.mark.parametrize(
    "sql, is_verified",
    [
        ("""select "Wins" from t where "Team" = 'Bay City' """, True),
        ("""select "Wins" from t where "Team" = 'Elm Town' """, False),
        ('select max("Wins") from t', False),
    ],
)
def test_query_trace_is_scored_by_its_reading_of_the_question(sql, is_verified):
    result = get_database(TABLE).execute(sql)
    trace = Trace(result.steps, result.answer, query=sql)
    (score,) = make_grounding()([ParsedOutput(Example("q", LOOKUP, TABLE, ""), "", trace)])
    assert {step.value for step in score.steps} == {1}
    assert score.value == 1 if is_verified else score.value <= 0.5


class ReplyGenerator(Generator):
    name = "reply"

    def __init__(self, reply):
        self.reply = reply

    def generate(self, requests, sampling):
        assert all('"Wins" (number): 12' in request.messages[1]["content"] for request in requests)
        return [[Completion(self.reply, "stop")] for _ in requests]


@pytest.mark.parametrize(
    "reply, status",
    [
        ('SQL: select "Wins" = 12 from t where rowid = 0', "verified"),
        ('Let me see.\nSQL: ```sql\nselect max("Wins") = 12 from t;\n```', "contradicted"),
        ("SQL: select 1", "unverified"),  # it could not have failed
        ('SQL: select "Wins" from t', "unverified"),
        ("SQL: drop table t", "unverified"),
        ("It is true.", "unverified"),
    ],
)
def test_generator_checks_only_by_a_usable_query(reply, status):
    scorer = make_grounding(checker=QueryChecker(ReplyGenerator(reply), SamplingParams(64)))
    steps = score_trace(TABLE, LOOKUP, [VAGUE, BAY], "12", scorer=scorer).steps
    assert [step.reason.partition(":")[0] for step in steps] == [status, "verified"]


def test_gold_is_ignored_and_fractions_are_metrics(example):
    trace = Trace([Step("The Capital of Peru is Lima.", [(1, 0), (1, 2)])], "Lima")
    other = replace(example, answer="Sucre", gold_citations=[(2, 2)])
    outputs = [ParsedOutput(item, "", trace) for item in (example, other)]
    first, second = score_parsed_outputs({"grounding": make_grounding()}, outputs)
    assert first == second
    assert [
        first[f"grounding_{name}"].value for name in ("verified", "contradicted", "unverified")
    ] == [1, 0, 0]


def test_questions_share_one_index():
    table = replace(TABLE)
    score_trace(table, MOST, [ALL, OAK_MOST], "Oak Vale")
    scan_count = get_table_index(table).get_numbers.cache_info().misses
    score_trace(table, MOST.replace("Which", "What"), [OAK_MOST], "Oak Vale")
    assert get_table_index(table).get_numbers.cache_info().misses == scan_count > 0


WORDS = """row rows 0 1 12 7 -3.5 9999999999999999999999 1,2 plus is not highest than more of
    second Wins Goals Team Bay City Elm Town only all same average after 1998 , . ( ) to % $"""
TEXT = st.lists(st.sampled_from(WORDS.split())).map(" ".join) | st.text(max_size=20)
CELLS = st.lists(st.tuples(st.integers(-1, 5), st.integers(-1, 3)) | st.integers(0, 3), max_size=4)


@given(
    st.sampled_from(
        [TABLE, Tables([TABLE, Table(["Team"], [["Bay City"], ["Ash"]])]), Table(["a"], [])]
    ),
    st.sampled_from([LOOKUP, SUM, MOST, COUNT, CHOICE]) | TEXT,
    st.lists(st.tuples(TEXT, CELLS), max_size=3),
    TEXT,
)
def test_any_trace_scores_from_0_to_1(evidence, question, steps, answer):
    assert 0 <= score_trace(evidence, question, [BAY, *steps], answer).value <= 1
