import re
from collections import Counter

import pytest

from components.data.synthetic.business import Business
from components.records import Example, Table, Tables
from components.tables.sql.database import get_database
from components.tables.sql.linking import LinkedQuestion
from components.tables.sql.mining import are_equivalent, mine_query
from components.tables.sql.problems import find_query_problems
from components.teachers.mined import MinedTeacher
from components.templates.craft import TAGS, Craft
from components.templates.rsat import Rsat
from components.templates.sql import Sql
from components.verifier.mined import MinedReviewTeacher
from components.verifier.tools import Tools

GAMES = Table(
    ["Date", "Opponent", "Venue", "Result", "Attendance"],
    [
        ["May 3, 2010", "Harbor Rovers", "Rome, Italy", "W 2-0", "1,200"],
        ["May 17, 2010", "Valley City", "Lyon, France", "L 1-3", "4,500"],
        ["June 2, 2010", "Harbor Rovers", "Milan, Italy", "W 4-1", "900"],
        ["July 9, 2011", "Málaga", "Lyon, France", "W 1-0", "7,250"],
        ["August 1, 2011", "Coast Union", "Porto, Portugal", "L 0-2", "3,000"],
    ],
)


def build_example(question, answer="", evidence=GAMES):
    return Example(question, question, evidence, answer)


@pytest.mark.parametrize(
    "question, condition",
    [
        ("who went to malaga?", "\"Opponent\" = 'Málaga'"),
        ("games against the harbour rovers", "\"Opponent\" = 'Harbor Rovers'"),
        ("games at italian venues", "\"Venue\" like '%Italy%'"),
        ("how many wins?", "\"Result\" like 'W%'"),
        ("the game on 17 May 2010", "\"Date\" = '17 May 2010'"),
        ("games in june", 'month("Date") = 6'),
        ("games in Q3", 'quarter("Date") = 3'),
        ("an attendance of 4,500", '"Attendance" = 4500'),
    ],
)
def test_strongest_link(question, condition):
    assert LinkedQuestion(get_database(GAMES), question).values[0].condition == condition


@pytest.mark.parametrize(
    "question, answer, sql",
    [
        ("how many games were in may?", "2", 'select count(*) from t where month("Date") = 5'),
        (
            "which opponent drew the highest attendance?",
            "Málaga",
            'select "Opponent" from t order by "Attendance" desc limit 1',
        ),
        (
            "how many games had an attendance of at least 3,000?",
            "3",
            'select count(*) from t where "Attendance" >= 3000',
        ),
        (
            "who was the opponent before malaga?",
            "Harbor Rovers",
            'select "Opponent" from t where rowid = '
            "(select rowid from t where \"Opponent\" = 'Málaga') - 1",
        ),
        (
            "what is the total attendance against harbor rovers?",
            "2,100",
            'select sum("Attendance") from t where "Opponent" = \'Harbor Rovers\'',
        ),
    ],
)
def test_mined_query(question, answer, sql):
    assert mine_query(build_example(question, answer)).sql == sql


@pytest.mark.parametrize(
    "question, answer, rejection",
    [
        ("who coached the team?", "Ana Diaz", "no_query"),
        ("how many games were against valley city?", "5", "partial_query"),
    ],
)
def test_rejected_question(question, answer, rejection):
    assert mine_query(build_example(question, answer)).rejection == rejection


def test_join_is_mined():
    people = Table(["id", "name"], [["1", "Ana"], ["2", "Ben"], ["3", "Cy"]], "people")
    pets = Table(["id", "pet"], [["2", "cat"], ["3", "dog"], ["3", "newt"]], "pets")
    example = build_example(
        "what is the name of the owner of the cat?", "Ben", Tables([people, pets])
    )
    sql = mine_query(example).sql
    assert 'from "people" join "pets" on "people"."id" = "pets"."id" where' in sql
    assert re.fullmatch(Sql().pattern(example, []), f"SQL: {sql}")


def test_shuffling_separates_queries_that_agree_by_luck():
    by_attendance = 'select "Opponent" from t order by "Attendance" desc limit 1'
    by_position = 'select "Opponent" from t where rowid = 3'
    assert not are_equivalent(GAMES, by_attendance, by_position)
    assert are_equivalent(GAMES, by_position, 'select "Opponent" from t limit 1 offset 3')


@pytest.mark.parametrize(
    "question, sql, kinds",
    [
        ("Total attendance in May?", "select sum(Attendance) from t where month(Date) = 5", []),
        ("Total attendance in May?", "select sum(Attendance) from t", ["unused_value"]),
        ("Total attendance in Atlantis?", "select sum(Attendance) from t", ["unknown_name"]),
        (
            "How many had an attendance above 900?",
            "select count(*) from t where Attendance < 900",
            ["unused_operation", "unrequested_operation"],
        ),
        ("Average attendance?", "select sum(Attendance) from t", ["unused_operation"]),
        (
            "Which opponent had the lowest attendance?",
            "select Opponent from t order by Attendance desc limit 1",
            ["unused_operation"],
        ),
        ("How many games?", "select count(*) from t where Venue = 'Oslo'", ["unrequested_value"]),
        ("Who is the coach?", "select Opponent from t limit 1", ["unrelated_query"]),
    ],
)
def test_query_problems(question, sql, kinds):
    assert list(find_query_problems(build_example(question), sql).values()) == kinds


@pytest.mark.parametrize("template", [Rsat(), Craft(tags=list(TAGS)), Sql()])
def test_mined_trace_is_a_target_for_every_template(template):
    question = build_example("what is the attendance against valley city?", "4,500")
    (example,) = map(template.convert_example, MinedTeacher(seed=0).teach([question], Counter()))
    trace = template.parse_with_evidence(example, template.target(example.trace))
    assert trace.answer == "4,500"
    assert set(trace.citations) in ({(1, 1), (1, 4)}, {2})


def test_mined_reviews_pair_a_correct_reading_with_an_incorrect_one():
    teacher = MinedReviewTeacher(miner=MinedTeacher(seed=0), tools=Tools())
    question = build_example("how many games were in may?", "2")
    tasks = teacher.teach([question], Counter())
    assert [task.answer for task in tasks] == ["+1", "+1", "-1", "-1"]
    assert tasks[1].metadata["under_review"][-1] == "Answer: 2"
    assert "Result: no, 2" in tasks[3].steps[0].text


def test_generated_queries_match_the_grammar_and_give_their_answers():
    examples, template = list(Business(train_tables=12).read("train")), Sql()
    assert len({example.metadata["kind"] for example in examples}) >= 12
    for example in examples:
        target = template.target(example.trace)
        assert re.fullmatch(template.pattern(example, []), target)
        assert template.parse_with_evidence(example, target).answer == example.answer
        assert not re.search(r"[\[\]{}|]", example.question)
