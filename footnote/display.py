"""Prints a cited answer. A mark such as ‹1,2› names the citing steps, for when colour is off."""

from collections import defaultdict
from collections.abc import Iterator

from rich.console import Console, RenderableType
from rich.table import Table
from rich.text import Text

from components.records import Citation, get_item_index
from components.utils.terminal import sanitize_terminal_text
from footnote.answerer import CitedAnswer

MAX_FULL_ROWS = 15  # of a longer table, only cited rows are printed
MAX_CITED_ROWS = 8
MAX_ANSWER_LENGTH = 2000
WEAK_GROUNDING = 0.5
CITED_STYLE = "bold black on yellow"


def print_answer(answer: CitedAnswer, console: Console) -> None:
    console.print(_create_text(f"\n{answer.question}", "bold"))
    if not answer.answer:
        console.print(_create_text(f"Cannot answer: {answer.reason}.", "red"))
        if answer.query:
            console.print(_create_text(f"Rejected query: {answer.query}", "dim"), soft_wrap=True)
        return
    for renderable in _EvidenceRenderer(answer).render():
        console.print(renderable)
    for number, step in enumerate(answer.steps, 1):
        console.print(_create_text(f"{number}. {step.text}"))
        if not answer.query:  # a query's steps hold by construction
            console.print(_format_grounding("   support", step.grounding, step.reason))
    if answer.query:
        console.print(_create_text(f"Query: {answer.query}"), soft_wrap=True)
    text = answer.answer
    if len(text) > MAX_ANSWER_LENGTH:
        text = f"{text[:MAX_ANSWER_LENGTH]}... ({len(text) - MAX_ANSWER_LENGTH:,} more characters)"
    confidence = "" if answer.confidence is None else f" (confidence {answer.confidence:.0%})"
    console.print(_create_text(f"Answer: {text}", "bold").append(confidence, "not bold"))
    console.print(_format_grounding("Grounding", answer.grounding, answer.reason))


class _EvidenceRenderer:
    def __init__(self, answer: CitedAnswer) -> None:
        self._answer, self._evidence = answer, answer.evidence
        self._step_numbers: defaultdict[Citation, list[str]] = defaultdict(list)
        for number, step in enumerate(answer.steps, 1):
            for citation in step.cited:
                self._step_numbers[citation].append(str(number))
        self._cited_indices = sorted(set(map(get_item_index, self._step_numbers)))

    def render(self) -> Iterator[RenderableType]:
        tables = self._evidence.tables_with_offsets
        item_count = (
            sum(len(t.rows) for _, t in tables) if tables else len(self._evidence.item_texts)
        )
        yield from self._render_tables(item_count) if tables else self._render_documents()
        if (visible_count := len(self._answer.visible_indices)) < item_count:
            yield (
                f"The model saw {visible_count:,} of {item_count:,} rows or passages. "
                "Raise template.max_prompt_tokens to show it more."
            )

    def _render_documents(self) -> Iterator[Text]:
        for number in (index + 1 for index in self._cited_indices):
            yield Text(f"[{number}] ").append(self._mark(number, self._evidence.get_text(number)))

    def _render_tables(self, row_count: int) -> Iterator[RenderableType]:
        is_short = row_count <= MAX_FULL_ROWS
        for offset, table in self._evidence.tables_with_offsets:
            rows = range(offset, offset + len(table.rows))
            listed = rows if is_short else [row for row in self._cited_indices if row in rows]
            printed = listed if is_short else listed[:MAX_CITED_ROWS]
            if not printed:
                continue
            grid = Table()
            for header in ["", *table.headers]:
                grid.add_column(_create_text(header), overflow="fold")
            for row in printed:
                cells = enumerate(table.rows[row - offset])
                grid.add_row(str(row), *(self._mark((row, column), text) for column, text in cells))
            yield grid
            if len(printed) < len(listed):
                yield f"and {len(listed) - len(printed):,} more cited rows, of {len(rows):,}"

    def _mark(self, citation: Citation, text: str) -> Text:
        if citation not in self._step_numbers:
            return _create_text(text)
        return _create_text(f"{text} ‹{','.join(self._step_numbers[citation])}›", CITED_STYLE)


def _create_text(text: str, style: str = "") -> Text:
    """`Text` is never read as markup."""
    return Text(sanitize_terminal_text(text), style)


def _format_grounding(label: str, value: float, reason: str) -> Text:
    style = "red" if value < WEAK_GROUNDING else "green"
    return _create_text(f"{label} {value:.2f} ({reason})", style)
