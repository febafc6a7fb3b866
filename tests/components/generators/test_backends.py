"""The OpenAI and vLLM backends against mocks. test_real_server.py runs llama.cpp and Ollama."""

import re
from dataclasses import replace

import pytest
import regex
from hypothesis import given
from hypothesis import strategies as st

from components.contract import UserError
from components.generators.backends.patterns import convert_to_gbnf, expand_unicode_properties
from components.generators.generator import Request, SamplingParams
from components.generators.server import Server
from tests.support.server import make_chat_reply, run_mock_server

REQUEST = Request([{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Why?"}])
VLLM_PROBES = {"models": {"data": [{"id": "m", "owned_by": "vllm", "max_model_len": 100}]}}
ALPHANUMERIC = r"[\p{L}\p{N}]"


def make_server(url):
    return Server(name="m", url=f"{url}/v1", cache=None)


def respond_as_reasoning_model(body):
    for name in ("max_tokens", "temperature", "top_p", "stop", "continue_final_message"):
        if name in body:
            error = {"message": f"Unsupported parameter: '{name}' is not supported.", "param": name}
            return 400, {"error": error}
    if body["max_completion_tokens"] <= 16:
        return 400, {"error": {"message": "max_tokens or model output limit was reached."}}
    return make_chat_reply("Lima. END Quito.")


def test_rejected_parameters_are_replaced_once(caplog):
    sampling = SamplingParams(50, stop=[" END"])
    with run_mock_server(respond_as_reasoning_model) as (url, requests):
        server = make_server(url)
        server.preflight()
        server.generate([REQUEST], sampling)
        requests.clear()
        ((reply,),) = server.generate([REQUEST], sampling)
    assert reply.text == "Lima."
    assert [body["max_completion_tokens"] for body in requests] == [50]
    assert server.get_metadata()["rejected_parameters"] == "max_tokens, stop, temperature, top_p"
    assert "rejects 'temperature'" in caplog.text


def test_server_without_continuation_fails_preflight():
    with (
        run_mock_server(respond_as_reasoning_model) as (url, _),
        pytest.raises(UserError, match="continue a partial reply"),
    ):
        make_server(url).check_sampling(SamplingParams(50), needs_continuation=True)


@pytest.mark.parametrize("field", ["reasoning", "reasoning_content"])
@pytest.mark.parametrize(
    ("content", "finish_reason", "expected"),
    [
        ("Lima", "stop", "<think>Hm</think>Lima"),
        (None, "length", "<think>Hm"),
        (None, "stop", "Hm"),
    ],
)
def test_reasoning_field_is_joined_to_content(field, content, finish_reason, expected):
    response = make_chat_reply(content, finish_reason, **{field: "Hm"})
    with run_mock_server(lambda _: response) as (url, _):
        assert make_server(url).generate([REQUEST], SamplingParams(5))[0][0].text == expected


def test_instruction_moves_to_user_turn_without_system_role():
    def respond(body):
        if body["messages"][0]["role"] == "system":
            return 400, {"error": {"message": "System role not supported"}}
        return make_chat_reply(body["messages"][0]["content"])

    with run_mock_server(respond, VLLM_PROBES) as (url, _):
        ((reply,),) = make_server(url).generate([REQUEST], SamplingParams(5))
    assert reply.text == "Be brief.\n\nWhy?"


@pytest.mark.parametrize(("text", "expected"), [("One.\n\nTwo.", "\n\n"), ("One.", "")])
def test_stop_suffix_is_exact_without_stop_reason(text, expected):
    def respond(body):
        return make_chat_reply(text.partition(body.get("stop", ["\0"])[0])[0])

    request = replace(REQUEST, needs_stop_suffix=True)
    with run_mock_server(respond) as (url, _):
        ((reply,),) = make_server(url).generate([request], SamplingParams(9, stop=["\n\n"]))
    assert (reply.text, reply.stop_suffix) == ("One.", expected)


def test_vllm_ignores_checkpoint_sampling_defaults():
    with run_mock_server(lambda _: make_chat_reply("Lima"), VLLM_PROBES) as (url, requests):
        server = make_server(url)
        for top_k in (0, 7):
            server.generate([REQUEST], SamplingParams(5, 1.0, top_k=top_k))
        with pytest.raises(UserError, match="context length is 100"):
            server.check_sampling(SamplingParams(100))
    sent = [(body["top_k"], body["min_p"], body["repetition_penalty"]) for body in requests]
    assert sent == [(-1, 0, 1), (7, 0, 1)]


def test_vllm_continues_through_text_completions():
    def respond(body):
        if body["path"] == "/tokenize":
            is_chat = "messages" in body
            assert body["add_generation_prompt"] if is_chat else not body["add_special_tokens"]
            return 200, {"tokens": list(("<chat>" if is_chat else body["prompt"]).encode())}
        choice = {"text": "Two.", "finish_reason": "stop", "stop_reason": "\n\n"}
        choice["logprobs"] = {"tokens": ["Two", "."], "token_logprobs": [-1.0, -2.0]}
        return 200, {"choices": [choice], "usage": {"completion_tokens": 3}}

    prefix = "Hm.\n</think>\n\nOne.\n\n"
    request = replace(REQUEST, prefix=prefix, return_token_texts=True, pattern=ALPHANUMERIC)
    with run_mock_server(respond, VLLM_PROBES) as (url, requests):
        ((reply,),) = make_server(url).generate([request], SamplingParams(9, stop=["\n\n"]))
    body = requests[-1]
    assert (body["path"], bytes(body["prompt"]).decode()) == ("/v1/completions", f"<chat>{prefix}")
    assert re.fullmatch(body["structured_outputs"]["regex"], "Q")
    assert (reply.text, reply.stop_suffix, reply.logprobs) == ("Two.", "\n\n", [-1.0, -2.0])


@given(st.text(st.characters(min_codepoint=1, codec="utf-8"), min_size=2, max_size=2))
def test_expanded_pattern_matches_the_same_text(text):
    pattern = rf"{ALPHANUMERIC}(?:\P{{L}}|[^\p{{Lu}}\]])"
    expanded = expand_unicode_properties(pattern)
    assert bool(re.fullmatch(expanded, text)) == bool(regex.fullmatch(pattern, text))


@pytest.mark.parametrize("pattern", ["^a", "a(?=b)", r"(a)\1", r"a\b"])
def test_gbnf_rejects_unsupported_syntax(pattern):
    with pytest.raises(UserError, match="pattern has"):
        convert_to_gbnf(pattern)
