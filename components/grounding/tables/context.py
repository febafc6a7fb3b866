"""What a question refers to in its table, and how the words of a step match cells."""

from dataclasses import dataclass, field
from functools import cached_property

from components.grounding.execution.statement import Filter, Statement
from components.grounding.execution.table_index import Rows, get_table_index
from components.grounding.stems import Stems, get_stems
from components.records import Cell, Evidence
from components.tables.sql.cues import Operation


class QuestionContext:
    def __init__(self, evidence: Evidence, question: str) -> None:
        self.evidence, self.question = evidence, question
        self.index = get_table_index(evidence)
        self.statement = Statement(self.index, question.removeprefix("Verify:"))
        self.question_stems = get_stems(question)
        self.caption_stems = Stems(
            stem
            for _, table in evidence.tables_with_offsets
            for text in (table.title, *table.headers)
            for stem in get_stems(text)
        )

    @cached_property
    def anchors(self) -> list[Filter]:
        """The filters of the question that name some rows, but not all."""
        filters = self.statement.filters
        return [f for f in filters if not f.is_threshold and len(f.rows) < self.index.row_count]

    @cached_property
    def scopes(self) -> list[Rows]:
        """The row sets of the question, to which a step may refer without repeating them."""
        row_sets = [item.rows for item in self.statement.filters]
        if len(row_sets) > 1:
            row_sets += [Rows.intersection(*row_sets), Rows().union(*row_sets)]
        return [rows for rows in dict.fromkeys(row_sets) if len(rows) > 1]

    @cached_property
    def is_relative(self) -> bool:
        """Whether the question asks about rows other than those that it names."""
        operations = (
            Operation.NEXT,
            Operation.PREVIOUS,
            Operation.SAME,
            Operation.NEGATION,
            Operation.COUNT,
        )
        return "than" in self.statement.words or bool(self.statement.find_cues(*operations))

    def is_anchor(self, cell: Cell) -> bool:
        return any(is_selected(item, cell) for item in self.anchors)

    def get_cell_stems(self, cell: Cell) -> Stems:
        return get_stems(self.evidence.get_text(cell))

    def get_header(self, cell: Cell) -> str:
        return self.index.get_column(cell).typed.header

    def get_row_stems(self, row: int) -> Stems:
        columns = self.index.get_table(self.index.get_column((row, 0))).columns
        return Stems().union(*(self.get_cell_stems((row, column.index)) for column in columns))

    def is_quoted(self, cell: Cell, stems: Stems) -> bool:
        """Return whether `stems` has half of the words of `cell`, or three of a long cell."""
        cell_stems = self.get_cell_stems(cell)
        return bool(cell_stems) and len(cell_stems & stems) >= min(len(cell_stems) / 2, 3)

    def is_column_named(self, cell: Cell, stems: Stems) -> bool:
        header = get_stems(self.get_header(cell))
        return bool(header) and len(header & stems) >= min(len(header) / 2, 2)


@dataclass
class TraceState:
    """What the steps of one trace have established so far.

    Attributes:
        usage: For each cited cell, how fully some step speaks of it, from 0 to 1.
        used_cells: The cited cells that count as evidence.
        derived: The numbers that a step counted or computed.
        unsourced: The numbers that a step stated without a source.
        stated: The stems of the checked steps.
    """

    context: QuestionContext
    trace_stems: Stems
    answer_stems: Stems
    usage: dict[Cell, float] = field(default_factory=dict)
    used_cells: set[Cell] = field(default_factory=set)
    derived: set[str] = field(default_factory=set)
    unsourced: set[str] = field(default_factory=set)
    stated: Stems = field(default_factory=Stems)

    def get_sourced_stems(self, cited: list[Cell]) -> set[str]:
        """Return the stems that a step with the citations `cited` has a source for."""
        context = self.context
        quoted = map(context.get_cell_stems, self.used_cells.union(cited))
        return self.derived.union(context.question_stems, context.caption_stems, *quoted)


def is_selected(item: Filter, cell: Cell) -> bool:
    """Return whether `cell` is one of the cells that `item` matches."""
    return cell[0] in item.rows and any(column.index == cell[1] for column in item.columns)
