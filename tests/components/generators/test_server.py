"""`Server`'s concurrency, cache, retries, keys and refusals, against loopback mocks."""

import threading
from dataclasses import replace

import pytest
from diskcache import Cache, JSONDisk

from components.contract import UserError
from components.generators.backends.client import JsonClient, select_key_variable
from components.generators.generator import Request, SamplingParams
from components.generators.server import Server
from components.utils import credentials
from components.utils.hashing import compute_digest, derive_seed
from tests.support.server import make_chat_reply, run_mock_server

REQUEST = Request([{"role": "user", "content": "Why?"}])
SAMPLING = SamplingParams(5)


@pytest.fixture(autouse=True)
def reset_registered_secrets(monkeypatch):
    monkeypatch.setattr(credentials, "_registered_secrets", set())


def generate_one(url, request=REQUEST, sampling=SAMPLING, cache=None, **options):
    server = Server(name="m", url=url, cache=cache, **options)
    return server.generate([request], sampling)[0][0]


def test_replies_are_concurrent_ordered_and_cached(tmp_path):
    barrier = threading.Barrier(8, timeout=30)
    batch = [Request([{"role": "user", "content": text}], samples=2) for text in "0123"]

    def respond(body):
        barrier.wait()
        return make_chat_reply(body["messages"][0]["content"], "length")

    with run_mock_server(respond) as (url, requests):
        for _ in range(2):
            server = Server(name="m", url=url, cache=tmp_path)
            replies = server.generate(batch, SamplingParams(5, 1.0))
            assert [[c.text for c in group] for group in replies] == [[n, n] for n in "0123"]
    assert replies[0][0].finish_reason == "length"
    assert len(requests) == 8


def test_without_cache_writes_no_file(tmp_path):
    with run_mock_server(lambda _: make_chat_reply("Lima")) as (url, _):
        server = Server(name="m", url=url, cache=tmp_path).without_cache()
        assert server.generate([REQUEST], SAMPLING)[0][0].text == "Lima"
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("owner", "temperature", "expected"),
    [
        ("other", 0.7, "old"),
        ("llamacpp", 0.0, "old"),
        ("llamacpp", 0.7, "new"),
        ("vllm", 0.0, "new"),
    ],
)
def test_reply_of_0_4_0_is_reused_only_for_equivalent_request(
    tmp_path, owner, temperature, expected
):
    schema = {"name": "reply", "schema": {"type": "object"}, "strict": True}
    body = {"model": "m", "messages": REQUEST.messages, "max_tokens": 5, "top_p": 1.0}
    body |= {"temperature": temperature, "seed": derive_seed(0, 0) % 2**31}
    body["extra_body"] = {"response_format": {"type": "json_schema", "json_schema": schema}}
    with Cache(tmp_path / "replies", disk=JSONDisk) as cache:
        cache[compute_digest(["r1", body])] = ["old", "stop", None, None, None, None, None, 1]
    defaults = dict.fromkeys(["presence_penalty", "frequency_penalty", "dry_multiplier"], 0.0)
    defaults |= {"repeat_penalty": 1.0, "top_k": 40}
    probes = {
        "models": {"data": [{"id": "m", "owned_by": owner}]},
        "props": {"default_generation_settings": {"params": defaults}},
    }
    request = replace(REQUEST, schema=schema["schema"])
    with run_mock_server(lambda _: make_chat_reply("new"), probes) as (url, _):
        reply = generate_one(url, request, SamplingParams(5, temperature), tmp_path, revision="r1")
    assert reply.text == expected


def test_transient_errors_are_retried():
    responses = iter([(429, {}), (500, {}), make_chat_reply("fine")])
    with run_mock_server(lambda _: next(responses)) as (url, _):
        assert generate_one(url).text == "fine"


@pytest.mark.parametrize(
    "response",
    [
        (500, {"error": "sk-hidden query-secret"}),
        (500, b"\x1b[2J"),
        (200, b"<html>"),
        (200, {}),
        make_chat_reply(["not text"]),
    ],
)
def test_outage_uses_every_retry_and_redacts_keys(monkeypatch, response):
    monkeypatch.setenv("SERVER_KEY", "sk-hidden")
    with run_mock_server(lambda _: response) as (url, requests), pytest.raises(UserError) as error:
        generate_one(f"{url}/v1?api-key=query-secret", retries=2, api_key_env="SERVER_KEY")
    assert len(requests) == 3
    assert requests[0]["authorization"] == "Bearer sk-hidden"
    assert requests[0]["path"] == "/v1/chat/completions?api-key=query-secret"
    assert url in str(error.value)
    assert not any(text in str(error.value) for text in ("sk-hidden", "query-secret", "\x1b"))


def test_unreachable_server_fails_preflight():
    with run_mock_server(None) as (url, _):
        pass
    with pytest.raises(UserError, match="Check that the server is up"):
        Server(name="m", url=url, cache=None, retries=0).preflight()


def test_openai_key_is_not_sent_to_another_server(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-hidden")
    with (
        run_mock_server(lambda _: (401, {})) as (url, requests),
        pytest.raises(UserError, match="Set api_key_env"),
    ):
        generate_one(url)
    assert "sk-hidden" not in str(requests)


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        ("https://api.openai.com/v1", "OPENAI_API_KEY"),
        ("https://eu.api.openai.com/v1", "OPENAI_API_KEY"),
        ("http://api.openai.com/v1", None),
        ("https://api.openai.com.example/v1", None),
        ("https://api.openai.com@host.example/v1", None),
        ("https://host.example/api.openai.com", None),
    ],
)
def test_default_key_variable_depends_on_host(url, expected):
    assert select_key_variable(url, None) == expected  # a pure function: nothing connects


@pytest.mark.parametrize(
    "options", [{"api_key_env": "sk-hidden"}, {"url": "sk-hidden"}, {"url": "http://h:sk-hidden"}]
)
def test_invalid_setting_is_rejected_without_its_value(options):
    with pytest.raises(UserError, match=next(iter(options))) as error:
        Server(**{"name": "m", "url": "http://127.0.0.1/v1", "cache": None, **options})
    assert "sk-hidden" not in str(error.value)


@pytest.mark.parametrize(
    "refusal",
    [
        (400, {"error": {"message": "This model's maximum context length is 512 tokens."}}),
        (400, {"error": {"message": "max_tokens is too large: 5."}}),
        (400, {"error": {"message": "max_tokens=5 cannot be greater than max_model_len=4"}}),
        (413, {}),
        make_chat_reply("Lima", usage={"prompt_tokens": 512, "completion_tokens": 1}),
    ],
)
def test_refusal_is_an_error_and_is_not_cached(tmp_path, refusal):
    request = Request([{"role": "user", "content": "word " * 600}])
    responses = iter([refusal, refusal, make_chat_reply("fixed")])
    with run_mock_server(lambda _: next(responses)) as (url, _):
        with pytest.raises(UserError, match=r"longer context.*max_new_tokens \(5\)"):
            generate_one(url, request, cache=tmp_path)
        refused = generate_one(url, replace(request, allows_refusal=True), cache=tmp_path)
        assert refused.finish_reason == "refused"
        assert generate_one(url, request, cache=tmp_path).text == "fixed"


def test_check_sampling_sends_the_real_limit():
    def respond(body):
        is_refused = body["max_tokens"] > 100
        return (400, {"error": "max_tokens is too large"}) if is_refused else make_chat_reply("Hi")

    with run_mock_server(respond) as (url, _):
        server = Server(name="m", url=url, cache=None)
        server.check_sampling(SamplingParams(100))
        with pytest.raises(UserError, match=r"max_new_tokens \(101\)"):
            server.check_sampling(SamplingParams(101))


@pytest.mark.parametrize("marker", ["<|im_end|>", "<｜User｜>", "<end_of_turn>", "[INST]", "</s>"])
def test_turn_marker_in_a_cell_is_broken(marker):
    request = Request([{"role": "user", "content": f"a < b | {marker}"}], prefix=marker)
    with run_mock_server(lambda _: make_chat_reply("")) as (url, requests):
        generate_one(url, request)
    texts = [message["content"] for message in requests[0]["messages"]]
    assert [text.split("\u200b") for text in texts] == [
        [f"a < b | {marker[0]}", marker[1:]],
        [marker[0], marker[1:]],
    ]


@pytest.mark.parametrize(
    "refusal",
    [
        make_chat_reply(None, "content_filter"),
        make_chat_reply("Li", "content_filter"),
        make_chat_reply(None, refusal="I cannot help with that"),
    ],
)
def test_content_refusal_is_an_error_and_is_not_cached(tmp_path, refusal):
    responses = iter([refusal, refusal, make_chat_reply("fixed")])
    with run_mock_server(lambda _: next(responses)) as (url, _):
        with pytest.raises(UserError, match=r"'Why\?', it refused.*content filter"):
            generate_one(url, cache=tmp_path)
        refused = generate_one(url, replace(REQUEST, allows_refusal=True), cache=tmp_path)
        assert refused.finish_reason == "refused"
        assert generate_one(url, cache=tmp_path).text == "fixed"


@pytest.mark.parametrize("reason", ["abort", "error", "insufficient_system_resource"])
def test_aborted_reply_is_retried_and_is_not_cached(tmp_path, reason):
    responses = iter([make_chat_reply("Li", reason)] * 3 + [make_chat_reply("Lima")])
    with run_mock_server(lambda _: next(responses)) as (url, _):
        with pytest.raises(UserError, match=f"finish_reason={reason}"):
            generate_one(url, cache=tmp_path, retries=1)
        assert generate_one(url, cache=tmp_path, retries=1).text == "Lima"


def test_error_is_redacted_before_truncation():
    def respond(body):
        return 401, {"error": {"message": "x" * 370 + body["auth"]}}

    with run_mock_server(respond) as (url, _), pytest.raises(UserError, match=r"x\*{3}") as error:
        generate_one(url, extra_body={"auth": "hidden" * 10})
    assert "hidden" not in str(error.value)


def test_openai_headers_are_sent_only_to_openai(monkeypatch):
    for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{name}", f"hidden-{name}")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Team: hidden-team\nAuthorization: hidden-auth")
    monkeypatch.setenv("SERVER_KEY", "server-key")
    headers = []
    with run_mock_server(lambda _: make_chat_reply("Lima"), headers=headers) as (url, requests):
        generate_one(url, api_key_env="SERVER_KEY")
    assert headers and "hidden" not in str(headers)
    assert requests[0]["authorization"] == "Bearer server-key"
    client = JsonClient("https://api.openai.com/v1", None, 0, 1)  # sends no request
    expected = {"hidden-ORG_ID", "hidden-PROJECT_ID", "hidden-team"}
    assert expected <= set(map(str, client._client.default_headers.values()))


@pytest.mark.parametrize(
    ("variable", "value", "expected"),
    [
        ("SERVER_KEY", None, "SERVER_KEY is unset"),
        ("SERVER_KEY", " ", "SERVER_KEY is unset"),
        ("hf_hidden", None, "is unset"),
        ("SERVER_KEY", "sk-hidden…", "SERVER_KEY has a non-ASCII"),
        ("SERVER_KEY", "sk-\nhidden", "SERVER_KEY has a non-ASCII or control"),
    ],
)
def test_unusable_api_key_is_reported_without_its_value(monkeypatch, variable, value, expected):
    monkeypatch.delenv(variable, raising=False)
    if value:
        monkeypatch.setenv(variable, value)
    with run_mock_server(None) as (url, _), pytest.raises(UserError, match=expected) as error:
        generate_one(url, api_key_env=variable)
    assert "hidden" not in str(error.value)


def test_corrupt_reply_cache_is_named(tmp_path):
    (tmp_path / "replies").mkdir()
    (tmp_path / "replies" / "cache.db").write_text("not a database" * 100)
    with run_mock_server(None) as (url, _), pytest.raises(UserError, match="replies is corrupt"):
        generate_one(url, cache=tmp_path)
