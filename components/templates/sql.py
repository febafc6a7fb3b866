"""Citations by execution: the model writes a query, and the engine derives the trace."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from components.contract import UserError
from components.generators.generator import Request
from components.models.chat import Messages
from components.records import Answer, Example, Step, Trace
from components.tables.sql.database import QueryResult, get_database
from components.tables.sql.linking import LinkedQuestion
from components.tables.sql.problems import find_query_problems
from components.tables.sql.schema import QueryError
from components.tables.typed_table import get_typed_table
from components.templates.sql_grammar import build_query_pattern
from components.templates.sql_prompt import format_matches, format_schema
from components.templates.template import ParseError, Prompt, Template
from components.text.reasoning import strip_reasoning

INSTRUCTION = (
    "Reply with SQL: and one SQLite select. rowid is the row order, num(x) is a text's first "
    "number, and dates have year(x) and month(x)."
)
PROBLEM_WEIGHT = 0.3
LABEL = re.compile(r"(?<!\w)SQL\**:\**[ \t]*")
CODE_FENCE = re.compile(r"```(?:\w*\n|(?:sql(?:ite)? )?)(.*?)```", re.DOTALL | re.IGNORECASE)
QUERY_START = re.compile(r"(?i)\s*(?:select|with)\b")


@dataclass(kw_only=True)
class Sql(Template):
    version = 1
    keeps_order = True  # the questions on one table share most of their prompt

    constrain: bool = True  # False lets a model reason before its query, and write any SQL

    def convert_example(self, example: Example) -> Example:
        if not example.evidence.tables_with_offsets:
            raise UserError(
                f"template=sql queries tables, and example '{example.id}' has documents. "
                "Use template=rsat, or one of v1 to v5."
            )
        return example

    def instruction(self, example: Example) -> str:
        return INSTRUCTION

    def task(self, example: Example, visible_indices: Sequence[int]) -> str:
        matches = format_matches(LinkedQuestion(get_database(example.evidence), example.question))
        question = " ".join(example.question.split())
        text = f"{example.evidence.compute_once(format_schema)}\nQuestion: {question}"
        return f"{text}\nMatches: {matches}" if matches else text

    def build_prompt(
        self, example: Example, count_tokens: Callable[[Messages], int]
    ) -> Prompt | None:
        """A query can read every row, so all of them count as visible and none is truncated."""
        rows = range(sum(len(table.rows) for _, table in example.evidence.tables_with_offsets))
        messages = self.build_messages(example, rows)
        if count_tokens(messages) > self.max_prompt_tokens:
            return None
        return Prompt(messages, rows, is_truncated=False)

    def pattern(self, example: Example, visible_indices: Sequence[int]) -> str:
        return f"SQL: {build_query_pattern(get_database(example.evidence).tables)}"

    def build_request(self, example: Example, prompt: Prompt) -> Request:
        pattern = self.pattern(example, prompt.visible_indices) if self.constrain else None
        return Request(prompt.messages, pattern=pattern)

    def target(self, trace: Trace) -> str:
        if trace.query is None:
            raise UserError(
                "template=sql trains on queries, and this trace has no `query`. Use teacher=mined."
            )
        return f"SQL: {trace.query}"

    def parse(self, output: str) -> Trace:
        """Return a trace that holds only the query. `parse_with_evidence` runs it."""
        text = strip_reasoning(output).encode(errors="replace").decode()
        *earlier, labelled = LABEL.split(text)
        fenced = [code for code in CODE_FENCE.findall(labelled or text) if QUERY_START.match(code)]
        line = labelled.strip().partition("\n")[0].strip("`") if earlier else ""
        query = line if QUERY_START.match(line) or not fenced else fenced[-1]
        if not (query := query.strip().removesuffix("```").strip()):
            raise ParseError("expected 'SQL: ' and one SELECT, on one line or in a code fence")
        return Trace([], "", query=query)

    def parse_with_evidence(self, example: Example, output: str) -> Trace:
        sql, result = self._execute(example, output)
        return Trace(result.steps, result.answer, query=sql)

    def cast_vote(self, example: Example, output: str) -> tuple[Answer | None, float]:
        """A query's weight falls with each way in which it does not account for the question."""
        try:
            sql, result = self._execute(example, output)
        except ParseError:
            return None, 0.0
        return result.answer, PROBLEM_WEIGHT ** len(find_query_problems(example, sql))

    def _execute(self, example: Example, output: str) -> tuple[str, QueryResult]:
        trace = self.parse(output)
        try:
            result = get_database(example.evidence).execute(str(trace.query))
        except QueryError as error:
            raise ParseError(f"no answer, as the query failed: {error}", trace) from None
        if not result.answer:
            tables = [table for _, table in example.evidence.tables_with_offsets]
            has_totals = any(get_typed_table(table).summary_rows for table in tables)
            hint = " (total rows are left out)" if has_totals else ""
            raise ParseError(f"no answer, as the query's result is empty{hint}", trace)
        return str(trace.query), result

    @property
    def step_end(self) -> str:
        return "\n"

    def steps_so_far(self, example: Example, output: str) -> list[Step]:
        """Before the query has run, the only steps are the lines of free reasoning."""
        return [Step(line, [], "reasoning") for line in output.splitlines() if line.strip()]
