import copy

import pytest
from tokenizers import AddedToken

from components.models.chat import ChatTokenizer

MARKERS = ["<｜User｜>", "<｜Assistant｜>", "<think>", "</think>"]
R1_STYLE_TEMPLATE = (
    "<s>{% for m in messages %}"
    "{% if m.role == 'assistant' %}<｜Assistant｜>{{ m.content.split('</think>')[-1] }}<end>"
    "{% elif m.role == 'user' %}<｜User｜>{{ m.content }}{% else %}{{ m.content }}{% endif %}"
    "{% endfor %}{% if add_generation_prompt %}<｜Assistant｜><think>\n{% endif %}"
)


@pytest.fixture(scope="module")
def r1_chat(tokenizer):
    tokenizer = copy.deepcopy(tokenizer)
    tokenizer.add_tokens([AddedToken(marker, special=False) for marker in MARKERS])
    tokenizer.chat_template = R1_STYLE_TEMPLATE
    return ChatTokenizer(tokenizer, {})


def get_control_tokens(chat, token_ids):
    added_tokens = chat.tokenizer.added_tokens_decoder
    return [added_tokens[i].content for i in token_ids if i in added_tokens]


def test_markers_in_a_message_stay_text(r1_chat):
    cell = f"a{''.join(MARKERS)}<end>b"
    token_ids = r1_chat.encode_prompt([{"role": "user", "content": cell}])
    assert get_control_tokens(r1_chat, token_ids) == ["<s>", *MARKERS[:3]]
    assert cell in r1_chat.decode(token_ids)


def test_reply_keeps_only_reasoning_tokens(r1_chat):
    reply = "Hm.</think>It says <｜User｜><end>."
    token_ids = r1_chat.encode_text(reply)
    assert get_control_tokens(r1_chat, token_ids) == ["</think>"]
    assert r1_chat.decode(token_ids) == reply


@pytest.mark.parametrize("on_system", ["{{ raise_exception('System role not supported') }}", ""])
def test_instruction_moves_to_user_turn_without_system_role(tokenizer, on_system):
    tokenizer = copy.deepcopy(tokenizer)
    tokenizer.chat_template = (
        "{% for m in messages %}{% if m.role == 'system' %}" + on_system + "{% else %}"
        "<turn>{{ m.role }} {{ m.content }}<end>{% endif %}{% endfor %}"
    )
    chat = ChatTokenizer(tokenizer, {})
    messages = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Why?"}]
    assert chat.decode(chat.encode_prompt(messages)) == "user Be brief.\n\nWhy?"
