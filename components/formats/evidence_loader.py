"""Builds the evidence of an example file's lines, so that each table is read and typed once."""

from dataclasses import replace
from pathlib import Path

from components.formats.example_schema import ExampleRecord, TableRecord, validate_record
from components.formats.table_file import join_title, read_tables
from components.formats.table_options import TableOptions
from components.records import Document, Documents, Evidence, Table, Tables
from components.utils.files import read_json

RSAT_TITLE_KEYS = ("table_page_title", "table_section_title", "caption")


class EvidenceLoader:
    """Equal tables become one object. Table paths are relative to `directory`."""

    def __init__(self, directory: Path, options: TableOptions) -> None:
        self._directory, self._options = directory, options
        self._tables: dict[object, list[Table]] = {}
        self._evidence: dict[object, Evidence] = {}

    def load_evidence(self, record: ExampleRecord) -> Evidence:
        if record.documents:
            return Documents([Document(item.title, item.text) for item in record.documents])
        title = join_title(*(str(record.metadata.get(key) or "") for key in RSAT_TITLE_KEYS))
        sources = [record.table] if record.table else record.tables
        groups = [self._load_tables(source) for source in sources]
        key = (*map(id, groups), title, record.table is None)
        if key not in self._evidence:
            if record.table and len(groups[0]) == 1:
                table = groups[0][0]
                self._evidence[key] = replace(table, title=title) if title else table
            else:
                named = map(_name_after_file, sources, groups)
                self._evidence[key] = Tables([table for group in named for table in group])
        return self._evidence[key]

    def _load_tables(self, record: TableRecord) -> list[Table]:
        if record.path:
            key: object = (record.path, record.sheet)
            if key not in self._tables:
                self._tables[key] = self._read_file(self._directory / record.path, record.sheet)
            return self._tables[key]
        table = self._build_table(record)
        key = (table.id, table.title, table.notation, *record.stored_numbers)
        return self._tables.setdefault(key, [table])

    def _read_file(self, path: Path, sheet: str) -> list[Table]:
        if path.suffix == ".json":
            return [self._build_table(validate_record(TableRecord, read_json(path)))]
        return read_tables(path, replace(self._options, sheet=sheet or self._options.sheet))

    def _build_table(self, record: TableRecord) -> Table:
        return replace(
            record.build_table(), notation=self._options.apply_to_notation(record.notation)
        )


def _name_after_file(source: TableRecord, tables: list[Table]) -> list[Table]:
    """Title the only table of a user's file with the file's name, or its sheet's."""
    if not source.path or source.path.endswith(".json") or len(tables) > 1:
        return tables
    return [replace(tables[0], title=source.sheet or Path(source.path).stem)]
