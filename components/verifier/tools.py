"""The verifier's tools: SQL and Python over an example's tables, for code that a model wrote.

SQL runs on the shared read-only engine. Python runs in Monty, an interpreter in another process
that has no file or network access. A failure is returned as text that starts with "error: ".
"""

import re
import threading
from dataclasses import dataclass
from typing import Any, Literal

from components.contract import PositiveFloat, PositiveInt
from components.records import Evidence
from components.tables.sql.connection import MEGABYTE, Limits
from components.tables.sql.database import get_database
from components.tables.sql.schema import QueryError, SqlTable, SqlValue, format_value
from components.text.numbers import parse_quantity
from components.text.tokens import tokenize

Language = Literal["SQL", "Python"]

ERROR = "error: "
NO_ROWS, NO_OUTPUT = "no rows", "no output"
DECIMAL = re.compile(r"-?\d+\.\d+")
INTERPRETER_LOCK = threading.Lock()  # a server's replies arrive in threads


def compare_claim(claim: object = None, *values: object) -> str:
    """The tools' `same(claim, ...)`, because small models misjudge whether two texts are equal."""
    actual = ", ".join(map(format_value, values))
    claim_tokens, actual_tokens = (
        [token for token in tokenize(text) if token != "and"]
        for text in (format_value(claim), actual)
    )
    is_same = len(claim_tokens) == len(actual_tokens) and all(
        map(_is_same_token, claim_tokens, actual_tokens)
    )
    return "yes" if is_same else f"no, {actual}"


def _is_same_token(claimed: str, actual: str) -> bool:
    """A claimed decimal may be the actual one, rounded."""
    if DECIMAL.fullmatch(claimed) and DECIMAL.fullmatch(actual):
        rounded, exact = parse_quantity(claimed), parse_quantity(actual)
        if rounded and exact:
            return abs(rounded.value - exact.value) <= rounded.precision / 2
    return claimed == actual


@dataclass(eq=False)
class Tools:
    version = 2

    enabled: bool = True
    seconds: PositiveFloat = 2.0  # for one call
    megabytes: PositiveInt = 256
    max_characters: PositiveInt = 300  # of a result
    max_calls: PositiveInt = 3  # for one step

    def __post_init__(self) -> None:
        self._pool: Any = None

    def run(self, evidence: Evidence, language: Language, code: str) -> str:
        """Return the result of `code` on one line, truncated to `max_characters`."""
        if not self.enabled:
            return f"{ERROR}tools are off"
        code = code.encode(errors="replace").decode()
        result = (self._run_sql if language == "SQL" else self._run_python)(evidence, code)
        text = " ".join(result.split())
        if len(text) > self.max_characters:
            return f"{text[: self.max_characters]} (cut)"
        return text or NO_OUTPUT

    def release(self) -> None:
        if self._pool is not None:
            self._pool.__exit__(None, None, None)
        self._pool = None

    def _run_sql(self, evidence: Evidence, code: str) -> str:
        database, max_length = get_database(evidence), self.max_characters + 1
        database.connection.register_function("same", compare_claim)
        try:
            result = database.execute(code, Limits(self.seconds, self.megabytes), max_length)
        except QueryError as error:
            return f"{ERROR}{error}"
        rows = [", ".join(format_value(v)[:max_length] for v in row) for row in result.values]
        return "; ".join(rows) if rows else NO_ROWS

    def _run_python(self, evidence: Evidence, code: str) -> str:
        from pydantic_monty import CollectString, Monty, MontyError

        inputs = {}
        if re.search(r"\b(rows|tables)\b", code):
            tables = {table.name: _list_records(table) for table in get_database(evidence).tables}
            inputs = {"tables": tables, "rows": next(iter(tables.values()))}
        limits = {
            "max_feed_duration_secs": self.seconds,
            "max_memory": self.megabytes * MEGABYTE,
            "max_total_sleep_secs": 0.001,
        }
        printed = CollectString(MEGABYTE)
        functions = {"same": compare_claim}
        try:
            with INTERPRETER_LOCK:
                if self._pool is None:
                    pool = Monty(request_timeout=5 * self.seconds, execution_clock="cpu")
                    self._pool = pool.__enter__()
                with self._pool.checkout(limits=limits) as session:
                    value = session.feed_run(
                        code, inputs=inputs, external_lookup=functions, print_callback=printed
                    )
            return printed.output + ("" if value is None else format_value(value))
        except (MontyError, MemoryError, ValueError, RecursionError) as error:
            return f"{ERROR}{error}"


def _list_records(table: SqlTable) -> list[dict[str, SqlValue]]:
    """An ambiguous column keeps its text, so that arithmetic on it fails instead of guessing."""
    columns = {
        column.name: column.typed.cells if column.typed.ambiguity else column.values
        for column in table.columns
    }
    return [{name: values[row] for name, values in columns.items()} for row in table.rows]
