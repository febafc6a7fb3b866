from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from components.text.numbers import find_quantities, parse_quantity


@pytest.mark.parametrize(
    "text, value, unit, precision",
    [
        *((text, "-5", "", "1") for text in ("(5)", "−5", "–5", "5-", "- 5", "minus five")),
        *((text, "-5", "$", "1") for text in ("$-5", "-$5", "($5)", "$ (5)")),
        ("1.2M", "1200000", "", "100000"),
        ("3 million", "3000000", "", "1000000"),
        ("$5m", "5000000", "$", "1000000"),
        ("5m", "5", "m", "1"),
        ("300 K", "300", "K", "1"),
        ("(12.5)%", "-12.5", "%", "0.1"),
        ("12 per cent", "12", "%", "1"),
        ("1 234 567.80 €", "1234567.8", "€", "0.01"),
        ("12,34,567", "1234567", "", "1"),
        ("1.5e-3", "0.0015", "", "0.0001"),
        ("5½", "5.5", "", "0.01"),
        ("two million three hundred and five", "2000305", "", "1"),
    ],
)
def test_parse_quantity(text, value, unit, precision):
    quantity = parse_quantity(text)
    expected = (Decimal(value), unit, Decimal(precision))
    assert (quantity.value, quantity.unit, quantity.precision) == expected


@pytest.mark.parametrize("text", ["", "a", "1,5", "1.2.3", "24-10", "Q2", "(5", "5 goals", "1e999"])
def test_other_text_is_no_quantity(text):
    assert parse_quantity(text) is None


def test_spelling_and_ordinal_flags():
    quantities = map(parse_quantity, ["21", "21st", "twenty-one", "twenty-first"])
    assert [(q.value, q.is_spelled, q.is_ordinal) for q in quantities] == [
        (21, False, False), (21, False, True), (21, True, False), (21, True, True)
    ]  # fmt: skip


@pytest.mark.parametrize(
    "text, values",
    [
        ("They won 24-10 after COVID-19, at 10%-20%.", [24, 10, 19, 10, 20]),
        ("The loss was (500), then -3 and −$1.2M.", [-500, -3, -1_200_000]),
        ("Bergen (20) opened in (1998) and closed (5 years later).", [20, 1998, 5]),
        ("Steps: (1) read and (2) add.", [1, 2]),
        ("Someone sold two million and three million in Q2.", [2_000_000, 3_000_000]),
        ("Rows 1,2,3 give 5 - 3 = 2 from 1998-.", [1, 2, 3, 5, 3, 2, 1998]),
        ("共有5个", [5]),
    ],
)
def test_find_quantities(text, values):
    assert [quantity.value for quantity in find_quantities(text)] == values


@given(
    st.decimals(-(10**9), 10**9, places=2),
    st.sampled_from([(".", ","), (".", "'"), (".", ""), (",", "."), (",", "\u202f")]),
    st.sampled_from(["-{}", "−{}", "({})", "-${}", "$-{}", "{}-", "-{} €"]),
)
def test_written_number_round_trips(value, separators, negative_format):
    digits = f"{abs(value):,f}".translate(str.maketrans(dict(zip(".,", separators, strict=True))))
    text = negative_format.format(digits) if value < 0 else digits
    assert parse_quantity(text, separators[0]).value == value
    sentence = f"It is {text}."
    (quantity,) = find_quantities(sentence, separators[0])
    assert (quantity.value, sentence[quantity.start : quantity.end]) == (value, text)


@given(st.text("0123456789.,-−()$%eEkM ½a٣²") | st.text())
def test_spans_are_ordered_for_any_text(text):
    parse_quantity(text, ",")
    offsets = [offset for q in find_quantities(text) for offset in (q.start, q.end)]
    assert offsets == sorted(offsets)
