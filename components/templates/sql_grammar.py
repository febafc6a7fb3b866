"""A regular expression for the queries that a constrained model may write on one database."""

import re
from collections.abc import Iterable

from components.tables.sql.schema import SqlColumn, SqlTable

STRING = r"'(?:[^'\n]|'')*'"
NUMBER = r"-?[0-9]+(?:\.[0-9]+)?"
COMPARISON = r" (?:=|!=|<|<=|>|>=) "
ARITHMETIC = r" [-+*/] "
LITERAL = f"(?:{STRING}|{NUMBER})"
VALUE_TEST = (
    rf"(?:{COMPARISON}{LITERAL}| (?:not )?like {STRING}| in \({LITERAL}(?:, {LITERAL}){{1,4}}\)"
    f"| between {LITERAL} and {LITERAL}| is (?:not )?null)"
)


def build_query_pattern(tables: list[SqlTable]) -> str:
    """Match one SELECT in lower case that names only existing columns, with simple subqueries.

    A regular expression repeats each part wherever it is used, so parts are reused sparingly.
    """
    columns = [column for table in tables for column in table.columns]
    column = _choose_column(columns)
    numbers = [rf"num\({column}\)"]
    if numeric := [c for c in columns if c.kind in ("number", "duration")]:
        numbers.append(_choose_column(numeric))
    number = _choose(numbers)
    terms = [column, numbers[0], "rowid"]
    if dates := [c for c in columns if c.kind == "date"]:
        terms.append(rf"(?:year|quarter|month|month_name|day)\({_choose_column(dates)}\)")
    term = _choose(terms)
    aggregates = [rf"count\((?:\*|distinct {column})\)", rf"(?:max|min)\({term}\)"]
    key = _choose([term, *aggregates, rf"(?:sum|avg)\({number}(?: [-*] {number})?\)"])
    name = _choose(_escape(table.identifier) for table in tables)
    joins = f"(?: join {name} on {column} = {column}){{0,{len(tables) - 1}}}" if tables[1:] else ""
    source = f" from {name}{joins}"
    condition = term + VALUE_TEST
    subquery = rf"\(select {key}{source}(?: where {condition}(?: and {condition})?)?\)"
    relative = term + COMPARISON + _choose([number, f"{subquery}(?: [-+] 1)?"])
    conjunct = _choose([condition, relative, rf"\({condition}(?: or {condition}){{1,2}}\)"])
    select = (
        f"(?:distinct )?{key}(?:(?:, |{ARITHMETIC}){key})?{source}"
        f"(?: where {conjunct}(?: and {conjunct}){{0,3}})?"
        f"(?: group by {term})?"
        f"(?: order by {key} (?:asc|desc))?"
        "(?: limit [0-9]{1,3}(?: offset [0-9]{1,3})?)?"
    )
    difference = rf"abs\({subquery} - {subquery}\)"
    return "select " + _choose([select, difference, rf"100 \* {subquery} / {subquery}"])


def _choose(options: Iterable[str]) -> str:
    return f"(?:{'|'.join(options)})"


def _choose_column(columns: list[SqlColumn]) -> str:
    return _choose(_escape(column.reference) for column in columns)


def _escape(text: str) -> str:
    """Unlike `re.escape`, escape only what every regular expression dialect lets one escape."""
    return re.sub(r"[\\^$.|?*+()\[\]{}]", r"\\\g<0>", text)
