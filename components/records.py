"""The records that flow through a pipeline: examples in, traces out."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import accumulate
from typing import TYPE_CHECKING, Any, Literal, Self, cast

from components.utils.hashing import compute_digest

Cell = tuple[int, int]  # row and column, from 0, header excluded
Citation = Cell | int  # a cell, or a document's number from 1
Answer = str | list[str]  # every item of a list is required
StepKind = Literal["retrieval", "schema", "reasoning"]  # the first two are work on the table
DateOrder = Literal["dmy", "mdy"]


def get_answer_items(answer: Answer) -> list[str]:
    return [answer] if isinstance(answer, str) else answer


def format_answer(answer: Answer) -> str:
    return ", ".join(get_answer_items(answer))


def get_item_index(citation: Citation) -> int:
    """Return the zero-based index of the row or document that `citation` points into."""
    return citation - 1 if isinstance(citation, int) else citation[0]


class BaseEvidence:
    """What a question is answered from. Its items are table rows or documents."""

    @property
    def id(self) -> str:
        """A digest of the content."""
        raise NotImplementedError

    def compute_once[T](self, function: Callable[[Self], T]) -> T:
        """Return `function(self)`, cached on this object, for an index that questions share."""
        results = self.__dict__.setdefault("_computed", {})
        if function not in results:
            results[function] = function(self)
        return cast(T, results[function])

    @property
    def item_texts(self) -> list[str]:
        raise NotImplementedError

    @property
    def tables_with_offsets(self) -> list[tuple[int, "Table"]]:
        """Each table, after the index of its first row. Empty for documents."""
        return []

    def contains_citation(self, citation: Citation) -> bool:
        raise NotImplementedError

    def get_text(self, citation: Citation) -> str:
        raise NotImplementedError

    def format_premise(self, citation: Citation) -> str:
        """Return the cited content as an NLI premise."""
        raise NotImplementedError

    def list_citations(self) -> list[Citation]:
        """Return a citation of every document, or of every cell that is not empty."""
        raise NotImplementedError

    def clear_citations(self, citations: Collection[Citation]) -> "Evidence":
        """Return a copy in which the cited cells or documents are empty."""
        raise NotImplementedError

    def convert_to_documents(self) -> "Documents":
        """Return one document for each item, so that row 0 becomes document 1."""
        raise NotImplementedError


class TabularEvidence(BaseEvidence):
    """One or more tables. Row indices continue from one table to the next."""

    if TYPE_CHECKING:

        @property
        def rows(self) -> list[list[str]]: ...

    @cached_property
    def item_texts(self) -> list[str]:
        return [" ".join(row) for row in self.rows]

    def contains_citation(self, citation: Citation) -> bool:
        if isinstance(citation, int):
            return False
        row, column = citation
        return 0 <= row < len(self.rows) and 0 <= column < len(self.get_headers(row))

    def get_text(self, citation: Citation) -> str:
        assert not isinstance(citation, int)
        return self.rows[citation[0]][citation[1]]

    def get_headers(self, row: int) -> list[str]:
        return next(t.headers for offset, t in reversed(self.tables_with_offsets) if offset <= row)

    def format_premise(self, citation: Citation) -> str:
        assert not isinstance(citation, int)
        row, column = citation
        header = self.get_headers(row)[column]
        return f"The value of '{header}' in row {row} is '{self.get_text(citation)}'."

    def list_citations(self) -> list[Citation]:
        return [(r, c) for r, row in enumerate(self.rows) for c, cell in enumerate(row) if cell]

    def convert_to_documents(self) -> "Documents":
        return self.compute_once(TabularEvidence._build_documents)

    def _build_documents(self) -> "Documents":
        documents = []
        for offset, table in self.tables_with_offsets:
            for index, row in enumerate(table.rows, offset):
                title = f"{table.title}, row {index}" if table.title else f"Row {index}"
                pairs = zip(table.headers, row, strict=True)
                text = "; ".join(f"{header} is {cell}" for header, cell in pairs if cell)
                documents.append(Document(title, f"{text}."))
        return Documents(documents)


class NumberCell(str):
    """A cell's displayed text, with the `number` that its workbook stores: "5M" and 4817250.

    A percentage is stored as displayed, so "12%" may have the number 12.3.
    """

    number: int | float

    @classmethod
    def create(cls, text: str, number: int | float) -> Self:
        cell = cls(text)
        cell.number = number
        return cell


@dataclass(frozen=True)
class Notation:
    """How to read a column whose own cells allow two readings."""

    decimal_separator: Literal[".", ","] | None = None
    date_order: DateOrder | None = None
    may_use_decimal_comma: bool = False  # true of a file that is separated by semicolons


@dataclass(frozen=True)
class Table(TabularEvidence):
    headers: list[str]
    rows: list[list[str]]
    title: str = ""
    notation: Notation = Notation()

    @cached_property
    def id(self) -> str:
        return compute_digest([self.headers, self.rows])

    @property
    def tables_with_offsets(self) -> list[tuple[int, "Table"]]:
        return [(0, self)]

    def clear_citations(self, citations: Collection[Citation], offset: int = 0) -> "Table":
        rows = list(self.rows)
        for index in {get_item_index(c) - offset for c in citations}.intersection(range(len(rows))):
            cells = enumerate(rows[index])
            rows[index] = ["" if (index + offset, c) in citations else cell for c, cell in cells]
        return replace(self, rows=rows)


@dataclass(frozen=True)
class Tables(TabularEvidence):
    items: list[Table]

    @cached_property
    def id(self) -> str:
        return compute_digest(sorted(table.id for table in self.items))

    @cached_property
    def rows(self) -> list[list[str]]:
        return [row for table in self.items for row in table.rows]

    @cached_property
    def tables_with_offsets(self) -> list[tuple[int, Table]]:
        offsets = accumulate((len(table.rows) for table in self.items), initial=0)
        return list(zip(offsets, self.items, strict=False))

    def clear_citations(self, citations: Collection[Citation]) -> "Tables":
        return Tables(
            [t.clear_citations(citations, offset) for offset, t in self.tables_with_offsets]
        )


@dataclass(frozen=True)
class Document:
    title: str
    text: str

    def __str__(self) -> str:
        return f"{self.title or 'Untitled'}: {self.text}"


@dataclass(frozen=True)
class Documents(BaseEvidence):
    items: list[Document]

    @cached_property
    def id(self) -> str:
        return compute_digest(sorted(self.item_texts))

    @cached_property
    def item_texts(self) -> list[str]:
        return list(map(str, self.items))

    def contains_citation(self, citation: Citation) -> bool:
        return isinstance(citation, int) and 1 <= citation <= len(self.items)

    def get_text(self, citation: Citation) -> str:
        return self.item_texts[get_item_index(citation)]

    def format_premise(self, citation: Citation) -> str:
        return self.get_text(citation)

    def list_citations(self) -> list[Citation]:
        return [*range(1, len(self.items) + 1)]

    def clear_citations(self, citations: Collection[Citation]) -> "Documents":
        items = enumerate(self.items, 1)
        return Documents([Document("", "") if n in citations else item for n, item in items])

    def convert_to_documents(self) -> "Documents":
        return self


Evidence = Table | Tables | Documents


@dataclass(frozen=True)
class Step:
    text: str
    citations: list[Citation]
    kind: StepKind | None = None


@dataclass(frozen=True)
class Trace:
    steps: list[Step]
    answer: Answer
    plan: list[str] | None = None
    declared: list[int] | None = None  # the documents that the trace commits to
    query: str | None = None  # the SQL from which the steps and the answer were derived

    @property
    def citations(self) -> list[Citation]:
        return [citation for step in self.steps for citation in step.citations]

    @property
    def steps_with_answer(self) -> list[Step]:
        """The answer is a claim too, so a verifier reads it as one more step."""
        return [*self.steps, Step(f"Answer: {format_answer(self.answer)}", [], "reasoning")]


@dataclass(frozen=True)
class Example:
    id: str
    question: str
    evidence: Evidence
    answer: Answer
    source: str = "file"
    aliases: list[str] = field(default_factory=list)
    gold_citations: list[Citation] | None = None
    steps: list[Step] | None = None  # a teacher's reasoning
    plan: list[str] | None = None  # and its sub-questions
    metadata: dict[str, Any] = field(default_factory=dict)
    query: str | None = None  # a teacher's SQL

    @property
    def evidence_id(self) -> str:
        """Questions on the same evidence are correlated, so splits and intervals group by this."""
        return self.evidence.id

    @property
    def trace(self) -> Trace:
        """The teacher's trace. Its plan defaults to the question."""
        return Trace(self.steps or [], self.answer, self.plan or [self.question], query=self.query)
