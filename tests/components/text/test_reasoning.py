import pytest
from hypothesis import given
from hypothesis import strategies as st

from components.judges.model import CheckVerdict
from components.text.json_reply import JsonReply, parse_json_reply
from components.text.reasoning import split_reasoning, strip_reasoning


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Lima", ("", "Lima")),
        ("\n<think>Hm.</think>Lima", ("Hm.", "Lima")),
        ("Hm.\n</think>\n\nLima", ("Hm.\n", "\n\nLima")),
        ("Hm.</think>Lima", ("Hm.", "Lima")),
        ("Question: which?\n</think>Lima", ("Question: which?\n", "Lima")),
        ("<think>Answer: Lima", ("Answer: Lima", "")),
        ("<think>Hm.</think>It says </think>.", ("Hm.", "It says </think>.")),
    ],
)
def test_split_reasoning(text, expected):
    assert split_reasoning(text) == expected


@pytest.mark.parametrize(
    "reply",
    ['{"answer": "</think>"}', "<answer></think></answer>", "SQL: SELECT '</think>'"],
)
def test_quoted_closing_tag_is_kept(reply):
    assert strip_reasoning(reply) == reply


@given(st.text("ab {}<>:`\n"), st.text(), st.sampled_from(["", "<think>"]))
def test_reply_after_reasoning_is_unchanged(reasoning, reply, start_tag):
    assert strip_reasoning(f"{start_tag}{reasoning}\n</think>{reply}") == reply


def test_json_in_unclosed_reasoning_is_rejected():
    with pytest.raises(ValueError):
        parse_json_reply('<think>Perhaps ```json\n{"pass": true}\n```')


def test_schema_is_inline_and_has_no_annotations():
    class Review(JsonReply):
        """This docstring must not reach the cache key."""

        title: CheckVerdict

    verdict = {
        "type": "object",
        "properties": {"reason": {"type": "string"}, "pass": {"type": "boolean"}},
        "required": ["reason", "pass"],
        "additionalProperties": False,
    }
    expected = verdict | {"properties": {"title": verdict}, "required": ["title"]}
    assert Review.build_schema() == expected
    assert Review.parse_reply('{"title": {"reason": "r", "pass": true, "x": 1}}').title.passes
    assert Review.parse_reply('{"title": {"reason": "r", "pass": "yes"}}') is None
