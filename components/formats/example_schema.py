"""The schema of one line of an example file. Keys match without case, and numbers become text."""

import json
from collections.abc import Callable, Mapping
from typing import Annotated, Any, Self

from pydantic import (
    BaseModel,
    BeforeValidator,
    PlainValidator,
    ValidationError,
    WrapValidator,
    model_validator,
)

from components.contract import UserError
from components.formats.step_json import parse_citations, parse_step_citations
from components.records import Citation, Notation, NumberCell, Step, Table
from components.utils.files import WrittenFloat

EVIDENCE_FIELDS = ("table", "tables", "documents")
CITATION_FORMAT = "Cite cells as [row, column] from 0, and documents by their numbers from 1."
REQUIRED_FIELDS = "Each line needs id, question, table or documents, and answer"
FIELD_FORMATS = {
    "table": """A table is {"headers": [...], "rows": [[...]]} or a file's path.""",
    "tables": "It must be a list of tables, or of their files' paths.",
    "documents": """It must be a list of {"title": "...", "text": "..."}.""",
    "reasoning_trace": """It must be [{"step": "...", "cited_cells": [...]}].""",
}


def normalize_keys(record: Mapping[str, Any]) -> dict[str, Any]:
    return {key.strip().lower(): value for key, value in record.items()}


def coerce_to_text(value: object) -> str:
    """Return a JSON scalar as it was written, or "" for null. Raise ValueError for a container."""
    if isinstance(value, str):
        return value
    if isinstance(value, list | dict):
        raise ValueError(f"holds {json.dumps(value)[:40]} where text or a number belongs.")
    if isinstance(value, WrittenFloat):
        return value.text
    return "" if value is None else json.dumps(value)


def _validate_row(value: Any, validate: Callable[[Any], list[str]]) -> list[str]:
    """Skip the validation of each cell if all are text, which matters in a long table."""
    return value if type(value) is list and set(map(type, value)) == {str} else validate(value)


def _validate_citations(value: object) -> list[Citation]:
    if (citations := parse_citations(value)) is None:
        raise ValueError(f"is not a list of citations. {CITATION_FORMAT}")
    return citations


def _validate_step(value: object) -> Step:
    if not isinstance(value, dict) or "step" not in value:
        raise ValueError(f"is not a step. {FIELD_FORMATS['reasoning_trace']}")
    if (citations := parse_step_citations(value)) is None:
        raise ValueError(f"has malformed cited_cells or cited_documents. {CITATION_FORMAT}")
    return Step(coerce_to_text(value["step"]), citations)


def _wrap_text_as(key: str) -> BeforeValidator:
    return BeforeValidator(lambda value: {key: value} if isinstance(value, str) else value)


Text = Annotated[str, PlainValidator(coerce_to_text)]


class Record(BaseModel, defer_build=True):
    @model_validator(mode="before")
    @classmethod
    def _remove_empty_fields(cls, value: object) -> object:
        if not isinstance(value, dict):
            return value
        return {key: item for key, item in normalize_keys(value).items() if item is not None}


class DocumentRecord(Record):
    title: Text = ""
    text: Text


class TableRecord(Record):
    """A table that is written inline, or the `path` and optional `sheet` of a table file."""

    path: Text = ""
    sheet: Text = ""
    headers: list[Text] = []
    rows: list[Annotated[list[Text], WrapValidator(_validate_row)]] = []
    title: Text = ""
    stored_numbers: list[tuple[int, int, int | float]] = []  # row, column and value
    notation: Notation = Notation()

    @model_validator(mode="after")
    def _check_shape(self) -> Self:
        if self.headers:
            self.path = ""  # only says where an inline table came from
        if not self.path and not (self.headers and "rows" in self.model_fields_set):
            raise ValueError(f"lacks headers or rows. {FIELD_FORMATS['table']}")
        for index, row in enumerate(self.rows):
            if len(row) != len(self.headers):
                raise ValueError(
                    f"row {index} has {len(row)} cells for {len(self.headers)} headers. "
                    'Give each row one cell for each header, with "" where it is empty.'
                )
        for row_index, column, _ in self.stored_numbers:
            if not (0 <= row_index < len(self.rows) and 0 <= column < len(self.headers)):
                raise ValueError(f"has no cell [{row_index}, {column}] for its stored_numbers.")
        return self

    def build_table(self) -> Table:
        for row, column, number in self.stored_numbers:
            self.rows[row][column] = NumberCell.create(self.rows[row][column], number)
        return Table(self.headers, self.rows, self.title, self.notation)


class ExampleRecord(Record):
    id: Text
    question: Text
    answer: Annotated[list[Text], BeforeValidator(lambda v: v if isinstance(v, list) else [v])]
    table: Annotated[TableRecord, _wrap_text_as("path")] | None = None
    tables: list[Annotated[TableRecord, _wrap_text_as("path")]] = []
    documents: list[Annotated[DocumentRecord, _wrap_text_as("text")]] = []
    source_dataset: Text = ""
    aliases: list[Text] = []
    gold_citations: Annotated[list[Citation], PlainValidator(_validate_citations)] | None = None
    reasoning_trace: list[Annotated[Step, PlainValidator(_validate_step)]] | None = None
    plan: list[Text] = []
    query: Text = ""
    metadata: dict[Any, Any] = {}

    @model_validator(mode="before")
    @classmethod
    def _remove_blank_fields(cls, value: dict[str, Any]) -> dict[str, Any]:
        # An empty list of steps or citations differs from none.
        kept = ("gold_citations", "reasoning_trace")
        return {k: v for k, v in value.items() if v not in ("", [], {}) or (k in kept and v == [])}

    @model_validator(mode="after")
    def _check_fields(self) -> Self:
        names = [name for name in EVIDENCE_FIELDS if getattr(self, name)]
        if not names:
            raise ValueError(f"'table' is missing or empty. {REQUIRED_FIELDS}.")
        if len(names) > 1:
            raise ValueError(f"it has both {' and '.join(names)}. Keep one.")
        # RSAT's files keep only the first item of a list in `answer`.
        all_answers = self.metadata.get("all_answers")
        if isinstance(all_answers, list) and all_answers[:1]:
            items = list(map(coerce_to_text, all_answers))
            self.answer = items if items[:1] == self.answer else self.answer
        if not all(map(str.strip, self.answer)):
            raise ValueError("'answer' is blank, or has a blank item. Fill it in.")
        return self


def validate_record[T: Record](schema: type[T], record: Any) -> T:
    """Return `record` as a `schema`. Raise UserError that names the first invalid field."""
    try:
        return schema.model_validate(record)
    except ValidationError as error:
        detail = error.errors()[0]
    keys = detail["loc"]
    field = "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in keys).lstrip(".")
    if detail["type"] == "value_error":
        message = str(detail["ctx"]["error"])
    elif detail["type"] == "missing" and len(keys) == 1:
        present = ", ".join(record) or "nothing"
        message = f"is missing or empty. {REQUIRED_FIELDS}; this one has {present}."
    else:
        cause = (
            "expected a JSON object" if detail["type"] == "model_type" else detail["msg"].lower()
        )
        message = (
            f"is not valid ({cause}). {FIELD_FORMATS.get(field.split('[')[0].split('.')[0], '')}"
        )
    raise UserError(f"'{field}' {message}".removeprefix("'' ").strip())
