"""Converts a template's regular expression to the forms that servers' grammar engines accept."""

import re
import sys
from functools import cache

import regex

from components.contract import UserError

ESCAPE = r"\\(?:[pP]\{[^}]*\}|x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8}|[^0-9AbBZz])"
REGEX_TOKEN = re.compile(
    r"(?P<open>\((?:\?(?P<flags>[is]*):)?(?!\?))|(?P<close>\))|(?P<bar>\|)"
    r"|(?P<quantifier>[*+?]|\{\d+(?:,\d*)?\})\??"
    rf"|(?P<atom>\[\^?\]?(?:\\.|[^\]\\])*\]|{ESCAPE}|[^\\(^$])"
    r"|(?P<unsupported>.)",
    re.DOTALL,
)
SURROGATES = range(0xD800, 0xE000)


def expand_unicode_properties(pattern: str) -> str:
    r"""Replace each class that uses `\p{...}` with its ranges. xgrammar reads `\p` as a "p"."""
    return REGEX_TOKEN.sub(
        lambda token: _format_class(token[0]) if re.search(r"\\[pP]\{", token[0]) else token[0],
        pattern,
    )


def convert_to_gbnf(pattern: str) -> str:
    """Return the llama.cpp grammar of the strings that `pattern` matches in full."""
    rule_names: dict[str, str] = {}

    def define_rule(expression: str) -> str:
        # llama.cpp limits the product of nested repetition counts within one rule.
        return rule_names.setdefault(expression, f"rule{len(rule_names)}")

    open_groups: list[tuple[str, list[str]]] = [("", [])]  # the flags and symbols of each
    for token in REGEX_TOKEN.finditer(pattern):
        flags, symbols = open_groups[-1]
        if token["open"]:
            open_groups.append((flags + (token["flags"] or ""), []))
        elif token["close"]:
            open_groups.pop()
            open_groups[-1][1].append(define_rule(" ".join(['""', *symbols])))
        elif token["bar"]:
            symbols += ["|", '""']
        elif token["quantifier"]:
            symbols[-1] += token["quantifier"]
        elif token["atom"]:
            symbols.append(define_rule(_format_class(token["atom"], flags)))
        else:
            raise UserError(
                f"The template's pattern has '{pattern[token.start() :][:12]}' at index "
                f"{token.start()}. llama.cpp has no anchors, lookarounds or backreferences."
            )
    rules = {" ".join(['""', *open_groups[0][1]]): "root"}.items()
    return "".join(f"{name} ::= {rule}\n" for rule, name in (*rules, *rule_names.items()))


@cache
def _format_class(atom: str, flags: str = "") -> str:
    """Return the characters that `atom` matches, as a class for both a regex and GBNF."""
    if len(atom) == 1 and atom != "." and not flags:
        return f"[{_format_character(atom)}]"
    ranges = [
        dict.fromkeys([run[0], run[-1]])
        for characters in _list_characters()
        for run in regex.findall(f"(?{flags}:{atom})+", characters)
    ]
    return "[" + "".join("-".join(map(_format_character, ends)) for ends in ranges) + "]"


def _format_character(character: str) -> str:
    is_literal = character.isalnum() or not character.isascii()
    return character if is_literal else f"\\x{ord(character):02x}"


@cache
def _list_characters() -> list[str]:
    """Return every character that a reply can hold, as two strings of consecutive code points."""
    blocks = range(1, SURROGATES.start), range(SURROGATES.stop, sys.maxunicode + 1)
    return ["".join(map(chr, block)) for block in blocks]
