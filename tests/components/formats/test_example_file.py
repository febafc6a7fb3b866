import json
import math
from pathlib import Path

import pytest

from components.contract import UserError
from components.formats.example_file import (
    EXAMPLES_FILE,
    list_table_paths,
    publish_examples,
    read_examples,
    read_stored_examples,
    write_examples,
)
from components.formats.table_file import read_table
from components.formats.table_options import TableOptions
from components.records import Example, Table, Tables
from components.tables.typed_table import get_typed_table
from components.utils.files import read_records, write_jsonl

CASES = Path(__file__).parent / "cases"
LINE = {"id": 1, "question": "Q?", "table": {"headers": ["a"], "rows": [[2.5]]}, "answer": 3}


@pytest.fixture
def read_lines(tmp_path):
    def read_lines(*lines, **options):
        write_jsonl(tmp_path / "d.jsonl", lines)
        return read_examples(tmp_path / "d.jsonl", options=TableOptions(**options))

    return read_lines


def test_key_case_byte_order_mark_and_table_path_are_accepted(tmp_path, read_lines):
    (tmp_path / "t.csv").write_text("a\n2.5\n")
    line = {"ID": "1", "Question": "Q?", "Table": "t.csv", "Answer": ["3"], "documents": []}
    (tmp_path / "other.jsonl").write_bytes(f"\ufeff\r\n{json.dumps(line)}\r\n\r\n".encode())
    assert read_examples(tmp_path / "other.jsonl") == read_lines(LINE)


def test_numbers_keep_their_digits_and_an_edited_answer_counts(tmp_path):
    (tmp_path / "d.jsonl").write_text(
        '{"id": 0, "question": "\\ud83d", "table": {"headers": ["a"], "rows": [[2.50]]}, '
        '"answer": 20.30, "metadata": {"all_answers": ["old", "older"]}}'
    )
    (example,) = read_examples(tmp_path / "d.jsonl")
    assert (example.id, example.answer, example.evidence.rows) == ("0", "20.30", [["2.50"]])


@pytest.mark.parametrize(
    "line, message",
    [
        ("{oops", "not valid JSON"),
        ("[1]", "not a JSON object"),
        (LINE, "id '1' is used twice"),
        (LINE | {"answer": None}, "'answer' is missing or empty. Each line needs"),
        (LINE | {"answer": [" "]}, "'answer' is blank"),
        (LINE | {"answer": {"a": 1}}, r"'answer\[0\]' holds"),
        (LINE | {"table": ""}, "'table' is missing"),
        (LINE | {"table": 7}, "'table' is not valid.*or a file's path"),
        (LINE | {"table": {"rows": []}}, "'table' lacks headers or rows"),
        (LINE | {"table": {"headers": ["a"], "rows": [[1, 2]]}}, "row 0 has 2 cells"),
        (LINE | {"table": {"headers": ["a"], "rows": ["x"]}}, r"'table.rows\[0\]' is not valid"),
        (LINE | {"table": LINE["table"] | {"stored_numbers": [[3, 0, 1]]}}, r"no cell \[3, 0\]"),
        (LINE | {"table": "absent.csv"}, "absent.csv: no such file"),
        (LINE | {"documents": ["text"]}, "both table and documents"),
        (LINE | {"aliases": "x"}, "'aliases' is not valid.*list"),
        (LINE | {"reasoning_trace": [{"step": "s", "cited_cells": [1]}]}, r"\[row, column\]"),
    ],
)
def test_error_names_line_and_field(tmp_path, line, message):
    path = tmp_path / "d.jsonl"
    path.write_text(f"{json.dumps(LINE)}\n\n{line if isinstance(line, str) else json.dumps(line)}")
    with pytest.raises(UserError, match=f"d.jsonl, line 3: .*{message}"):
        read_examples(path)


@pytest.mark.parametrize("name", ["millions.xlsx", "rounded.xlsx", "ambiguous_comma.csv"])
def test_typed_values_round_trip(tmp_path, name):
    table = read_table(CASES / name)
    write_examples(tmp_path / EXAMPLES_FILE, [Example("q", "?", table, "a")])
    (example,) = read_stored_examples(tmp_path)
    original, restored = (get_typed_table(t).columns[1] for t in (table, example.evidence))
    assert (restored.values, restored.ambiguity) == (original.values, original.ambiguity)
    assert read_records(tmp_path / EXAMPLES_FILE)[0]["table"]["rows"] == table.rows


def test_sheets_and_options_apply_to_a_line(tmp_path, read_lines):
    path = str(CASES / "two_sheets.xlsx")
    both, one, inline = read_lines(
        LINE | {"table": path},
        LINE | {"id": 2, "table": {"path": path, "sheet": "Targets"}},
        LINE | {"id": 3, "table": {"headers": ["a"], "rows": [["1,250"]], "path": "origin.html"}},
        decimal_separator="comma",
    )
    assert (len(both.evidence.items), one.evidence.rows) == (2, [["North", "9"]])
    assert get_typed_table(inline.evidence).columns[0].values == [1.25]
    assert list_table_paths(tmp_path / "d.jsonl") == [Path(path)]


def test_equal_tables_become_one_object(read_lines):
    first, second = read_lines(*(LINE | {"id": n, "metadata": {"caption": "T"}} for n in (1, 2)))
    assert first.evidence is second.evidence and first.evidence.title == "T"


def test_shared_table_is_stored_once_and_published_inline(tmp_path):
    table = Table(["Item", "Count"], [[f"item {n}", str(n)] for n in range(500)], "Stock")
    examples = [Example(str(n), "?", table, "a") for n in range(20)]
    examples.append(Example("pair", "?", Tables([table, Table(["a"], [["1"]])]), "a"))
    for name in ("stored", "inline", "linked"):
        (tmp_path / name).mkdir()
    write_examples(tmp_path / "stored" / EXAMPLES_FILE, examples)
    stored_bytes = sum(path.stat().st_size for path in tmp_path.rglob("*.json*"))
    assert stored_bytes < 2 * len(json.dumps(table.rows))
    publish_examples(tmp_path / "stored", tmp_path / "inline", math.inf)
    publish_examples(tmp_path / "stored", tmp_path / "linked", 0)
    assert read_records(tmp_path / "inline" / EXAMPLES_FILE)[5]["table"]["rows"] == table.rows
    for name in ("stored", "inline", "linked"):
        restored = read_stored_examples(tmp_path / name)
        assert restored == examples and restored[0].evidence is restored[-1].evidence.items[0]
