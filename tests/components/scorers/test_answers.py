from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from components.data.benchmarks.wtq import Wtq
from components.records import Example, Table, Trace
from components.scorers.benchmark import Bleu, Denotation, Rouge, Verdict
from components.scorers.denotation import is_same_denotation
from components.scorers.scorer import ParsedOutput
from components.scorers.table_benchmarks import MmqaMatch
from components.text.answer_match import compute_answer_f1, is_exact_match
from tests.support.project import SHARED, needs_shared, read_jsonl


def make_example(answer, **fields):
    return Example("q", "?", Table(["a"], []), answer, **fields)


@needs_shared
def test_exact_match_shared_cases():
    for case in read_jsonl(SHARED / "cases" / "answers.jsonl"):
        assert (
            is_exact_match(case["prediction"], make_example(case["answer"])) == case["correct"]
        ), case


@pytest.mark.parametrize(
    "answer, prediction, correct",
    [
        ("7", "-7", False),
        ("25", "2.5", False),
        ("0.5", ".50", True),
        ("100", "1", False),
        ("-1,200", "−1200.0", True),
        ("-$5", "5", False),
        ("$40", "40.", True),
        ("1999–2000", "1999-2000", True),
        ("Group A", "Group", False),
        ("B+", "B-", False),
        ("B-", "B", False),
        ("C++", "C#", False),
        ("<5", ">5", False),
        ("U.S.", "US", True),
        ("?", "-", False),
        ("(500)", "500", False),
        ("(500)", "-500", True),
        ("1,05", "1,5", False),
        ("1.10.3", "1.1.3", False),
        ("$4.2 million", "$4,200,000", True),
        ("$4.2 million", "$4.2", False),
        ("$40", "€40", False),
        ("€5", "5 EUR", True),
        ("5 CAD", "5 USD", False),
        ("5%", "$5", False),
        ("minus five", "-5", True),
        ("٣٫٥", "3.5", True),
        ("△5", "5", False),
        ("seventeen", "17", True),
        ("3rd", "third", True),
        ("5 km", "5 kg", False),
        ("दिल", "दाल", False),
        ("バス", "パス", False),
        ("ข้าว", "ขาว", False),
        ("Йод", "Иод", False),
        ("Αθήνα", "Αθηνα", True),
        ("¸", "¸", True),
        ("¸", "¨", False),
        ("東京", "東京", True),
        (["May 1, 1990", "Oslo"], "Oslo and May 1, 1990", True),
        (["Trinidad and Tobago", "Cuba"], ["Cuba", "Trinidad and Tobago"], True),
        (["1", "2"], "1, 2, 2", False),
        (["1", "2", "3"], "3,1,2", True),
    ],
)
def test_exact_match(answer, prediction, correct):
    assert is_exact_match(prediction, make_example(answer)) == correct


def test_f1_penalizes_empty_and_padded_answers():
    example = make_example("Lima", aliases=["City of Kings"])
    assert compute_answer_f1("the city of kings", example) == 1
    assert compute_answer_f1("Santiago, Lima, Sucre", example) == 0.5
    assert compute_answer_f1("", example) == 0
    assert compute_answer_f1("Peru", make_example(["Chile", "Peru"])) == pytest.approx(2 / 3)


def test_f1_is_partial_in_scripts_without_spaces():
    assert compute_answer_f1("東京", make_example("東京大学")) == pytest.approx(2 / 3)


def test_f1_gives_no_credit_for_another_currency():
    assert compute_answer_f1("€5", make_example("$5")) == 0
    assert compute_answer_f1("€5 each", make_example("$5 each")) == 0.5


def test_official_metrics_keep_their_own_tokenizer():
    example = make_example("seventeen")
    assert is_exact_match("17", example)
    assert MmqaMatch([], partial=False).score(example, Trace([], "17")).value == 0


@given(st.text(min_size=1).filter(str.strip), st.text())
def test_gold_answer_matches_itself_and_f1_is_bounded(answer, prediction):
    assert is_exact_match(answer, make_example(answer))
    assert is_same_denotation(answer, [answer], [answer])
    assert 0 <= compute_answer_f1(prediction, make_example(answer)) <= 1


@pytest.mark.parametrize(
    "prediction, answer, canonical, correct",
    [
        ("83", ["83 years"], ["83.0"], True),
        ("2005-06-14", ["14 June 2005"], ["2005-06-14"], True),
        ('"Blue" [1]', ["Blue (song)"], ["Blue (song)"], True),
        ("2005, 2004", ["2004", "2005"], ["2004.0", "2005.0"], True),
        ("2004", ["2004", "2005"], ["2004.0", "2005.0"], False),
        ("2004, 2005", ["2004"], ["2004.0"], False),
        ("-3", ["3"], ["3.0"], False),
    ],
)
def test_denotation(prediction, answer, canonical, correct):
    assert is_same_denotation(prediction, answer, canonical) == correct


@needs_shared
def test_wtq_gold_answers_score_one(tmp_path):
    for example in Wtq(url="", cache=tmp_path, root=SHARED / "data").select("test"):
        assert Denotation(["wtq"]).score(example, Trace([], example.answer)).value == 1
        assert is_exact_match(example.answer, example)


def test_tabfact_and_fetaqa_metrics():
    refuted = make_example("refuted")
    verdicts = ["Refuted.", "false", "entailed", "entailed or refuted"]
    assert [Verdict([]).score(refuted, Trace([], v)).value for v in verdicts] == [1, 1, 0, 0]
    sentence = make_example("She won the race in May")
    assert Rouge([], "rouge1").score(sentence, Trace([], "she won")).value == pytest.approx(0.5)
    correct = ParsedOutput(sentence, "", Trace([], sentence.answer))
    assert Bleu([]).corpus_scores([correct]) == {"corpus_bleu": pytest.approx(1)}
    halved = Bleu([]).corpus_scores([correct, replace(correct, trace=Trace([], ""))])
    assert halved == {"corpus_bleu": pytest.approx(0.3679, abs=1e-4)}  # the brevity penalty, 1/e
