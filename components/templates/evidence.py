"""Formats evidence and questions as prompt text."""

from collections.abc import Sequence
from dataclasses import replace

from components.records import Citation, Evidence, Example, Step, Table, get_item_index


def escape_cell(text: str) -> str:
    """Collapse whitespace and escape `|`, so that `text` cannot start a row or a column."""
    return " ".join(text.split()).replace("|", "\\|")


def format_table(
    table: Table, visible_indices: Sequence[int], label_cells: bool = False, offset: int = 0
) -> str:
    """Format the rows at `visible_indices`, in which the first row of `table` is `offset`."""
    lines = [f"[TITLE] {escape_cell(table.title)}"] if table.title else []
    headers = (f"{column}: {escape_cell(header)}" for column, header in enumerate(table.headers))
    lines.append(f"[HEADER] {' | '.join(headers)}")
    row_count = len(table.rows)
    row_indices = [row for row in visible_indices if 0 <= row - offset < row_count]
    for row in row_indices:
        cells = [escape_cell(cell) for cell in table.rows[row - offset]]
        if label_cells:
            cells = [f"[{row}, {column}] {cell}" for column, cell in enumerate(cells)]
        lines.append(f"[ROW {row}] {' | '.join(cells)}")
    if len(row_indices) < row_count:
        lines.append(f"({row_count - len(row_indices)} of {row_count} rows are not shown)")
    return "\n".join(lines)


def format_documents(evidence: Evidence, visible_indices: Sequence[int]) -> str:
    texts = evidence.item_texts
    return "\n".join(f"[{index + 1}] {' '.join(texts[index].split())}" for index in visible_indices)


def format_evidence(
    evidence: Evidence, visible_indices: Sequence[int], label_cells: bool = False
) -> str:
    if not evidence.tables_with_offsets:
        return format_documents(evidence, visible_indices)
    return "\n\n".join(
        format_table(table, visible_indices, label_cells, offset)
        for offset, table in evidence.tables_with_offsets
    )


def format_question(example: Example) -> str:
    if example.question.startswith("Verify:"):
        return f"{example.question}\nAnswer entailed or refuted."
    return f"Question: {example.question}"


def convert_rows_to_documents(example: Example) -> Example:
    """Convert row 0 to document 1, and so on. A cell's citation becomes its row's."""
    if not example.evidence.tables_with_offsets:
        return example

    def get_document_numbers(cells: list[Citation]) -> list[Citation]:
        return [*sorted({get_item_index(cell) + 1 for cell in cells})]

    steps, gold_citations = example.steps, example.gold_citations
    return replace(
        example,
        evidence=example.evidence.convert_to_documents(),
        gold_citations=gold_citations and get_document_numbers(gold_citations),
        steps=steps and [Step(step.text, get_document_numbers(step.citations)) for step in steps],
    )
