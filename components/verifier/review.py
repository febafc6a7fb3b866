"""A verifier's review of one step, as a record and in this text format.

Type: schema
Table: Team | Wins; Bay City | 12
SQL: SELECT same('14', "Wins") FROM t WHERE "Team" = 'Bay City'
Result: no, 12
It says no.
Label: -1
"""

import re
from dataclasses import dataclass, replace
from typing import cast, get_args

from components.records import Citation, Evidence, StepKind
from components.templates.evidence import escape_cell
from components.templates.template import ParseError
from components.text.reasoning import strip_reasoning
from components.verifier.tools import Language

RESULT_PREFIX = "Result:"  # triggers the tool, which writes the rest of the line
LABEL_PREFIX = "Label:"
CORRECT, INCORRECT = "+1", "-1"

TYPE_PATTERN = re.compile(rf"Type: ({'|'.join(get_args(StepKind))})\b")
CALL_PATTERN = re.compile(r"^(SQL|Python):", re.MULTILINE)
RESULT_PATTERN = re.compile(rf"{RESULT_PREFIX}(.*\n)")
LABEL_PATTERN = re.compile(rf"^{LABEL_PREFIX} ?([+-]1)\Z", re.MULTILINE)


@dataclass(frozen=True)
class ToolCall:
    language: Language
    code: str
    result: str = ""

    def __str__(self) -> str:
        code = _escape_result_prefix(self.code)
        return f"{self.language}: {code}\n{RESULT_PREFIX}{format_tool_result(self.result)}"


@dataclass(frozen=True)
class Review:
    kind: StepKind
    calls: list[ToolCall]
    conclusion: str  # the text after the last result
    is_correct: bool
    table: str = ""  # the sub-table that a schema step works on

    @property
    def body(self) -> str:
        """The review's text without its label."""
        table, conclusion = (
            _escape_result_prefix(" ".join(text.split())) for text in (self.table, self.conclusion)
        )
        table_line = f"Table: {table}\n" if self.table else ""
        return f"Type: {self.kind}\n{table_line}{''.join(map(str, self.calls))}{conclusion}"


def format_tool_result(result: str) -> str:
    """Return the text that the tool writes after RESULT_PREFIX."""
    return f" {_escape_result_prefix(result)}\n"


def _escape_result_prefix(text: str) -> str:
    return text.replace(RESULT_PREFIX, RESULT_PREFIX.lower())


def parse_last_call(turn: str) -> ToolCall | None:
    """Return the call at the end of `turn`, one of the model's turns, or None if it has none."""
    parts = CALL_PATTERN.split(turn)
    if len(parts) == 1:
        return None
    *_, language, code = parts
    code = re.sub(r"\A```\w*\n|```\Z", "", code.strip())
    return ToolCall(cast(Language, language), code.strip())


def parse_review(output: str) -> Review:
    text = strip_reasoning(output).strip()
    kind, label = TYPE_PATTERN.match(text), LABEL_PATTERN.search(text)
    if not kind or not label or len(re.findall(f"(?m)^{LABEL_PREFIX}", text)) > 1:
        raise ParseError(
            f"expected a first line 'Type: ...' and one last line '{LABEL_PREFIX} +1' or -1"
        )
    *turns, conclusion = RESULT_PATTERN.split(text[kind.end() : label.start()])
    calls = [
        replace(parse_last_call(turn) or ToolCall("Python", ""), result=result.strip())
        for turn, result in zip(turns[::2], turns[1::2], strict=True)
    ]
    return Review(cast(StepKind, kind[1]), calls, conclusion.strip(), label[1] == CORRECT)


def format_sub_table(evidence: Evidence, citations: list[Citation]) -> str:
    """Return TaTToo's table prefix: the rows and columns of `citations`, with their headers."""
    cells = {c for c in citations if isinstance(c, tuple) and evidence.contains_citation(c)}
    lines = []
    for offset, table in evidence.tables_with_offsets:
        local_cells = [(r - offset, c) for r, c in cells if 0 <= r - offset < len(table.rows)]
        if local_cells:
            rows, columns = (sorted(set(indices)) for indices in zip(*local_cells, strict=True))
            grid = [table.headers, *(table.rows[row] for row in rows)]
            lines += [" | ".join(escape_cell(row[column]) for column in columns) for row in grid]
    return "; ".join(lines)
