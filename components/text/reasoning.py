"""Separates a reasoning model's thinking text from its reply, for every parser in the project."""

import re

from components.models.chat import REASONING_END, REASONING_START

# JSON, a code fence, a tag or a label such as "SQL:". Thinking text starts as prose.
FORMATTED_START = re.compile(r"\s*(?:[{`]|<\w+>|\w+:)")


def split_reasoning(text: str) -> tuple[str, str]:
    """Return (thinking text, reply). The reply is empty if the thinking block is never closed.

    The opening tag is optional, because some chat templates (DeepSeek-R1's) put it in the prompt.
    A closing tag inside a line of a formatted reply is quoted text, such as a cell's value.
    """
    reasoning, end_tag, reply = text.partition(REASONING_END)
    if reasoning.lstrip().startswith(REASONING_START):
        return reasoning.partition(REASONING_START)[2], reply
    is_quoted = FORMATTED_START.match(reasoning) and not reasoning.endswith("\n")
    return (reasoning, reply) if end_tag and not is_quoted else ("", text)


def strip_reasoning(text: str) -> str:
    """Return the reply in `text`, without the thinking text before it."""
    return split_reasoning(text)[1]
