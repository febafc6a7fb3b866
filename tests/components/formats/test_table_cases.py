"""Reads the files of cases/, each of which shows one way in which people save tables."""

from pathlib import Path
from random import Random

import pytest

from components.contract import UserError
from components.formats.table_file import read_table, read_tables
from components.formats.table_options import TableOptions
from components.tables.generation.traced.questions import generate_examples
from components.tables.typed_table import get_typed_table
from components.utils.files import read_records

CASES = Path(__file__).parent / "cases"
VALUE_CASES = [
    case
    for case in read_records(CASES / "expected.jsonl")
    if "sum" in case or ("largest" in case and "error" not in case)
]


def read_column(name, **options):
    return get_typed_table(read_table(CASES / name, TableOptions(**options))).columns[1]


@pytest.mark.parametrize("case", VALUE_CASES, ids=lambda case: case["file"])
def test_file_gives_expected_values(case):
    table = read_table(CASES / case["file"])
    typed_table = get_typed_table(table)
    column = typed_table.columns[case["column"]]
    values = {r: column.values[r] for r in typed_table.data_rows if column.values[r] is not None}
    assert (column.kind, column.ambiguity) == ("number", None)
    if "sum" in case:
        assert sum(values.values()) == pytest.approx(case["sum"])
    if "largest" in case:
        assert table.rows[max(values, key=values.get)][0] == case["largest"]
    if "header" in case:
        assert column.header == " ".join(case["header"])


def test_ambiguous_column_is_refused_until_a_setting_settles_it():
    message = read_column("ambiguous_comma.csv").ambiguity
    assert "1,250 may be 1.25 or 1250. Set decimal_separator" in message
    for separator, expected in (("comma", 1.25), ("point", 1250)):
        column = read_column("ambiguous_comma.csv", decimal_separator=separator)
        assert (column.values[0], column.ambiguity) == (expected, None)
    assert "mixes the units g and kg" in read_column("mixed_units.csv").ambiguity


@pytest.mark.parametrize(
    "name, message",
    [
        ("extra_field.csv", "line 2: 4 cells, but the header on line 1 has 3"),
        ("uncached_formula.xlsx", "2 formulas have no stored result, the first in D2. Open"),
    ],
)
def test_unreadable_file_is_refused(name, message):
    with pytest.raises(UserError, match=message):
        read_table(CASES / name)


def test_stacked_tables_and_sheets_are_read_apart():
    stacked = read_tables(CASES / "stacked.csv")
    assert [t.headers for t in stacked] == [["Region", "Sales"], ["Product", "Stock"]]
    assert [t.title for t in read_tables(CASES / "two_sheets.xlsx")] == ["Sheet", "Targets"]
    assert read_column("two_sheets.xlsx", sheet="targets").values == [9]
    with pytest.raises(UserError, match="no sheet 'Costs'.*'Sheet', 'Targets'"):
        read_column("two_sheets.xlsx", sheet="Costs")


@pytest.mark.parametrize(
    "name, message",
    [
        ("hidden.xlsx", "left out 1 hidden rows and 1 hidden columns"),
        ("windows_1252.csv", "read as Windows-1252. If its letters look wrong, set encoding"),
        ("stacked.csv", "line 5: read as the start of a new table"),
    ],
)
def test_reader_logs_omissions_and_assumptions(name, message, caplog):
    read_table(CASES / name)
    assert message in caplog.text


def test_cells_display_their_format_and_sign():
    assert read_column("millions.xlsx").cells == ["5M", "1M"]
    assert read_column("red_negative.xlsx").cells[0] == "-1,500.00"
    assert read_column("accounting.xlsx").cells[0] == "$(1,500.00)"


def test_questions_never_name_a_row_by_a_measurement():
    examples = generate_examples(read_table(CASES / "measurements.csv"), 40, Random(0), "t")
    look_ups = [e.question for e in examples if e.metadata["kind"] == "look_up"]
    assert look_ups and all(" row " in question for question in look_ups)
