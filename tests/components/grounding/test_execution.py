import pytest

from components.grounding.execution.checker import check_statement
from components.grounding.execution.statement import Statement
from components.grounding.execution.table_index import get_table_index
from components.grounding.result import ClaimResult
from components.records import Table
from components.scorers.checks.arithmetic import find_calculations

TABLE = Table(
    ["Date", "Home team", "Away team", "Venue", "Crowd", "Profit", "Rank"],
    [
        ["3 May 1998", "Ashby", "Brent", "North Park", "12,000", "(500)", "2"],
        ["10 May 1998", "Corby", "Derby", "Lake Oval", "9,500", "1,200", "1"],
        ["7 June 1998", "Epsom", "Frome", "North Park", "21,000", "300", "4"],
        ["14 June 1998", "Goole", "Hythe", "North Park", "4,000", "−20", "3"],
        ["Total", "", "", "", "46,500", "980", ""],
    ],
)


def get_status(sentence):
    result = ClaimResult()
    result.add_finding(check_statement(Statement(get_table_index(TABLE), sentence)))
    return result.finding.status


@pytest.mark.parametrize(
    "form, true_value, false_value",
    [
        ("Ashby played at {}", "North Park", "Lake Oval"),
        ("The Crowd at Lake Oval was {}", "9,500", "1,200"),
        ("The Profit of Goole was {}", "-20", "20"),
        ("Corby was the {} team on 10 May 1998", "home", "away"),
        ("Ashby and {} both played at North Park", "Epsom", "Corby"),
        ("Corby did not play at {}", "North Park", "Lake Oval"),
        ("{} games were played at North Park", "Three", "Two"),
        ("There were {} games with a crowd over 10,000", "2", "3"),
        ("{} games were played in June", "2", "1"),
        ("More than {} games were played at North Park", "2", "3"),
        ("The total crowd at North Park was {}", "37,000", "33,000"),
        ("The total profit was {}", "980", "1,960"),
        ("The average crowd in May was {}", "10,750", "11,625"),
        ("{} had the highest crowd", "Epsom", "Ashby"),
        ("{} had the second highest crowd", "Ashby", "Epsom"),
        ("The highest crowd in May was at {}", "North Park", "Lake Oval"),
        ("{} had the lowest profit", "Ashby", "Goole"),
        ("{} had the best rank", "Corby", "Epsom"),
        ("The last game was at {}", "North Park", "Lake Oval"),
        ("Ashby had a {} crowd than Corby", "larger", "smaller"),
        ("The crowd of Ashby was {} more than Corby", "2,500", "3,500"),
        ("Epsom played {} Corby", "after", "before"),
        ("Ashby and {} had the same venue", "Goole", "Corby"),
        ("Only Corby played at {}", "Lake Oval", "North Park"),
        ("All games in {} were at North Park", "June", "May"),
    ],
)
def test_execution_separates_true_from_false(form, true_value, false_value):
    assert get_status(form.format(true_value)) == "verified"
    assert get_status(form.format(false_value)) == "contradicted"


@pytest.mark.parametrize(
    "sentence",
    [
        "Ashby played at North Park in consecutive weeks",
        "Ashby won a famous televised victory at North Park against all expectations",
        "The weather was fine",
    ],
)
def test_unchecked_words_leave_claim_unverified(sentence):
    assert get_status(sentence) == "unverified"


@pytest.mark.parametrize(
    "text, expected",
    [
        ("(12 + 7) / 2 = 9.5", [True]),
        ("(500) plus 1,200 is 700", [True]),
        ("(500) plus 1,200 is 1,700", [False]),
        ("12 (Ashby) + 7 (Brent) = 20", [False]),
        ("−5 is higher than 3", [False]),
        ("3 is not above 5, and 7 > 2", [True, True]),
        ("$1.2M + $300K = $1.5M", [True]),
        ("the score was 67-66=133", []),
        ("12 wins + 7 + 3 = 22", []),
        ("1:23.4 - 1:20.1 = 3.3", []),
        ("1 / 0 = 5", []),
    ],
)
def test_written_calculations(text, expected):
    assert [calculation.is_true for calculation in find_calculations(text)] == expected
