import pytest
from hypothesis import given
from hypothesis import strategies as st

from components.records import Notation, Table
from components.tables.cells import COMMON_NUMBER, parse_number_cell
from components.tables.dates import DateValue, parse_date, parse_duration
from components.tables.generation.traced.columns import describe_columns, find_key_column
from components.tables.generation.traced.questions import split_table
from components.tables.typed_table import get_typed_table
from components.text.numbers import parse_quantity

SEMICOLON_FILE = Notation(may_use_decimal_comma=True)


def build_table(text, **fields):
    """Return the table whose rows are separated by ; in `text`, and whose cells by |."""
    headers, *rows = (line.split("|") for line in text.split(";"))
    return Table(headers, rows, **fields)


def type_column(cells, **fields):
    return get_typed_table(build_table(f"a;{cells}", **fields)).columns[0]


@pytest.mark.parametrize(
    "cells, kind, values",
    [
        ("1,200[3];5*;—;N/A;?", "number", [1200, 5, None, None, None]),
        ("1st;2nd;10th", "number", [1, 2, 10]),
        ("- 5;12.5 %", "number", [-5, 12.5]),
        ("1,5;1,250", "number", [1.5, 1.25]),
        ("1.234.567;1.250", "number", [1234567, 1250]),
        ("₹1,20,000;₹5,000", "number", [120000, 5000]),
        ("900k;1.2m;3m", "number", [900_000, 1_200_000, 3_000_000]),
        ("1,200円;△300円", "number", [1200, -300]),
        ("1.2万;3亿", "number", [12_000, 300_000_000]),
        ("3 days;2 weeks", "text", ["3 days", "2 weeks"]),
        ("Dec-23;Jan-24", "date", [DateValue(2023, 12), DateValue(2024, 1)]),
        ("1 episode;12 episodes", "number", [1, 12]),
        ("１２．５;3", "number", [12.5, 3]),
        ("1;2;3;4;5;6;Ret", "number", [1, 2, 3, 4, 5, 6, None]),
        ("1;2;Ret;DNF", "text", ["1", "2", "Ret", "DNF"]),
        ("02134;10001", "text", ["02134", "10001"]),
        ("1998-;1995", "text", ["1998-", "1995"]),
        ("2003-04;2004-05", "text", ["2003-04", "2004-05"]),
        ("NA;None; a  b ;n/a;", "text", ["NA", "None", "a b", None, None]),
        ("one;two", "text", ["one", "two"]),
        ("1:23.45;58.2;1:00:00", "duration", [83.45, 58.2, 3600]),
        ("5 may;6 may", "date", [DateValue(None, 5, 5), DateValue(None, 5, 6)]),
        ("03/04/2026;25/04/2026", "date", [DateValue(2026, 4, 3), DateValue(2026, 4, 25)]),
        ("03.04.2026", "date", [DateValue(2026, 4, 3)]),
        ("May 1998;1999", "date", [DateValue(1998, 5), DateValue(1999)]),
    ],
)
def test_column_is_typed_from_all_cells(cells, kind, values):
    column = type_column(cells)
    assert (column.kind, column.values, column.ambiguity) == (kind, values, None)


@pytest.mark.parametrize(
    "cells, notation, setting",
    [
        ("1,250;12", SEMICOLON_FILE, "decimal_separator"),
        ("1.250;980", Notation(), "decimal_separator"),
        ("03/04/2026;05/06/2026", Notation(), "date_order"),
        ("1.250 €;2.300 €", Notation(), "decimal_separator"),
        ("50%;0.1", Notation(), "percent sign"),
        ("$5;€7", Notation(), "one unit"),
    ],
)
def test_ambiguity_names_its_fix(cells, notation, setting):
    assert setting in type_column(cells, notation=notation).ambiguity


@pytest.mark.parametrize(
    "text, expected",
    [
        ("a|b;1.250|3,50;75|4,25", 1250),
        ("a|b;1,250|3,50;2,375|4,25", 1.25),
        ("a|b;$ 1.250|0,5;$ 980|1,5", 1250),
        ("a|b;1.250|3.5;75|4", 1.25),
        ("a|b;1,250|see note;75|3,50", 1250),
        ("a|b;1,250|1,2;75|3", None),
    ],
)
def test_other_number_columns_settle_the_decimal_separator(text, expected):
    column = get_typed_table(build_table(text)).columns[0]
    assert (None if column.ambiguity else column.values[0]) == expected


def test_currency_other_columns_and_settings_settle_ambiguity():
    assert type_column("£1,250;£12", notation=SEMICOLON_FILE).values == [1250, 12]
    table = build_table("a|b;1,250|0,5;12|3", notation=SEMICOLON_FILE)
    assert get_typed_table(table).columns[0].values == [1.25, 12]
    column = type_column("03/04/2026", notation=Notation(date_order="dmy"))
    assert column.values == [DateValue(2026, 4, 3)]


@pytest.mark.parametrize(
    "text, expected",
    [
        ("may 5 , 1998", "1998-05-05"),
        ("Tue, 5th of Sept. 1998", "1998-09-05"),
        ("1998 - 05 - 05", "1998-05-05"),
        ("5-May-98", "1998-05-05"),
        ("October 12", "--10-12"),
        ("12/25/2024 1:05 PM", "2024-12-25 13:05:00"),
        ("2024-03-14T09:30:15Z", "2024-03-14 09:30:15"),
        *((text, None) for text in ("03/04/2026", "February 30", "1998", "May", "1.2.10", "24-10")),
    ],
)
def test_parse_date(text, expected):
    date = parse_date(text)
    assert (date and date.isoformat()) == expected


@pytest.mark.parametrize(
    "text, expected",
    [("2h 5m", 7500), ("+1:02.5", 62.5), ("1 day, 2 hours", 93600), ("5 m", None), ("1990s", None)],
)
def test_parse_duration(text, expected):
    assert parse_duration(text) == expected


@pytest.mark.parametrize(
    "text, expected",
    [
        ("Year|Goals;2001|3;2002|4;Total|7", {2}),
        ("Area|Sales;Total|7;A|3;B|4", {0}),
        ("Firm|Sales;A|380;B|240;Total|460", set()),
        ("Firm|Sales;A|3;Total|4;B|5;Total sales|12", {3}),
        ("Firm|Sales;A|3;B|5;Average|4", {2}),
        ("Club|Season|Goals;A|x|1;A|y|2;A|Total|3;B|x|4;B|Total|4", {2, 4}),
        ("City|Sales;A|n/a;B|2;Norway Total|5;C|1;D|2;Italy Total|3", {2, 5}),
        ("Games|Metres;All-Africa Games|5;All Out|5;B|5", set()),
        ("Id|Surgery|Cost;a|Part|1;b|Part|2;c|Total|3;d|Total|9;e|Total|8;f|Part|4", set()),
        ("Name|Rating|Pay;A|Good|10;B|Poor|50;C|Average|75", set()),
        ("Film|Year|Gross;Troy|2003|497;Saw|2005|104;Mean Girls|2004|130;Cars|2006|462", set()),
        ("School|Pupils|Classes;A|210|2;B|180|3;All Saints|305|5;C|150|4", set()),
        ("Name|Pay;A|100;B|50;Total|650", {2}),
        ("Name|Pay;A|100;B|200;C|50;Total|300", {3}),
        ("Name|Pay;A|100;Total|100", {1}),
        ("Name|Pay;A|100;B|200;|300", {2}),
        ("Name|Pay;A|100;B|200;|250", set()),
        ("Name|Pay;A|100;B|200;Razem|300", {2}),
        ("Track|Length;a|1:30;b|2:00;Total length|3:30", {2}),
    ],
)
def test_summary_rows_must_add_up(text, expected):
    typed_table = get_typed_table(build_table(text))
    assert typed_table.summary_rows == expected
    assert typed_table.columns[-1].kind != "text"


@pytest.mark.parametrize(
    "text, expected",
    [
        ("Year|Name;2001|Ann;2002|Bo", "Name"),
        ("Sales|Year;5|2001;7|2002", "Year"),
        ("Pressure|Weight;120/80|70;130/85|81", None),
        ("Name|Weight;Ann|70;N/A|81", None),
    ],
)
def test_rows_are_named_by_a_label(text, expected):
    table = build_table(text)
    key = find_key_column(table, describe_columns(table))
    assert (key and key.name) == expected


def test_parts_of_a_long_table_read_as_the_whole_does():
    table = build_table("a|b;w|0,5;x|1;y|1,250;z|2,125;Total|4,875", notation=SEMICOLON_FILE)
    columns = [get_typed_table(part).columns[1] for part in split_table(table, 2)]
    assert [(c.values, c.ambiguity) for c in columns] == [([0.5, 1], None), ([1.25, 2.125], None)]


@given(st.from_regex(COMMON_NUMBER, fullmatch=True, alphabet="0123456789,.-$€£"))
def test_common_number_shortcut_agrees_with_the_grammar(text):
    quantity = parse_quantity(text)
    assert parse_number_cell(text, ".") == (float(quantity.value), quantity.unit)


FRAGMENTS = [
    "1",
    "20",
    "2001",
    ",",
    ".",
    "-",
    "/",
    ":",
    " ",
    "$",
    "May",
    "Total",
    "median",
    "e9",
    ",00",
    ",000",
    "k",
    "m",
]
CELLS = st.lists(st.sampled_from(FRAGMENTS), max_size=5).map("".join)


@given(st.lists(st.lists(CELLS, min_size=2, max_size=2), max_size=6))
def test_any_table_is_typed_once_with_a_value_for_each_row(rows):
    table = Table(["a", "b"], rows)
    typed_table = get_typed_table(table)
    assert get_typed_table(table) is typed_table
    assert sorted([*typed_table.data_rows, *typed_table.summary_rows]) == list(range(len(rows)))
    assert all(len(column.values) == len(rows) for column in typed_table.columns)
