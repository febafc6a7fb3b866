import pytest
from hypothesis import given
from hypothesis import strategies as st

from components.records import Step
from components.templates.cited_text import parse_steps
from components.text.sentences import split_sentences
from components.text.tokens import scan_tokens, tokenize


@pytest.mark.parametrize(
    "sentence",
    [
        "It opened on Sept. 4, 1988.",
        "The U.S. Navy bought it.",
        "The ferry costs Rs. 40.",
        "Dr. J. K. Lee Jr. was born in St. Louis.",
    ],
)
def test_abbreviation_does_not_end_sentence(sentence):
    assert split_sentences(f"{sentence} Nothing changed.") == [sentence, "Nothing changed."]


@pytest.mark.parametrize(
    "marker, expected",
    [
        ("[Doc 1]", [1]),
        ("[Documents 1 and 3]", [1, 3]),
        ("[1-3]", [1, 2, 3]),
        ("[1–2, 5]", [1, 2, 5]),
        ("[1; 2]", [1, 2]),
        ("[^2]", [2]),
        ("【1】【4†source】", [1, 4]),
        ("[1-999999999]", [1, 999999999]),
    ],
)
@pytest.mark.parametrize("form", ["It is so {}. It ends.", "It is so. {} It ends."])
def test_citation_markers(form, marker, expected):
    assert parse_steps(form.format(marker)) == [Step("It is so.", expected), Step("It ends.", [])]


def test_numbers_keep_sign_and_magnitude():
    assert tokenize("The loss was −5, not $1.2M or twenty-one km") == (
        *("loss", "was", "-5", "not", "1200000", "or", "21", "km"),
    )


@given(st.text() | st.text("0123456789.,-()$% kmMone[]【】^"))
def test_token_offsets_increase_and_any_text_parses(text):
    offsets = [offset for token in scan_tokens(text) for offset in (token.start, token.end)]
    assert offsets == sorted(offsets)
    assert all(step.text for step in parse_steps(text))
