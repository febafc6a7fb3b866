import csv
import datetime
from zipfile import ZipFile

import openpyxl
import pyarrow.parquet
import pytest
from hypothesis import given
from hypothesis import strategies as st

from components.contract import UserError
from components.formats import table_file
from components.formats.number_format import format_number
from components.formats.table_file import read_table
from components.formats.table_options import TableOptions
from components.records import Table
from components.tables.typed_table import get_typed_table

HEADERS, ROWS = ["Code", "Name", "Share"], [["007", "Smith, Ann", "1,5"], ["NA", "Zoë", ""]]
COMMAS = 'Code,Name,Share\n007,"Smith, Ann","1,5"\nNA,Zoë,\n'
SEMICOLONS = "Code;Name;Share\n007;Smith, Ann;1,5\nNA;Zoë;\n"


@pytest.fixture
def read_content(tmp_path):
    def read_content(content, name="table.csv", **options):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_table(tmp_path / name, TableOptions(**options))

    return read_content


def save_workbook(path, rows, merged_ranges=(), replacements=()):
    """Write `rows` to `path`, and apply the (old, new) `replacements` to the XML."""
    workbook = openpyxl.Workbook()
    for row in rows:
        workbook.active.append(row)
    for merged_range in merged_ranges:
        workbook.active.merge_cells(merged_range)
    workbook.save(path)
    with ZipFile(path) as archive:
        members = {name: archive.read(name).decode() for name in archive.namelist()}
    with ZipFile(path, "w") as archive:
        for name, xml in members.items():
            for old, new in replacements:
                xml = xml.replace(old, new)
            archive.writestr(name, xml)
    return path


@pytest.mark.parametrize(
    "content",
    [
        COMMAS,
        SEMICOLONS,
        SEMICOLONS.replace(";", "\t"),
        "\ufeff" + COMMAS.replace("\n", "\r\n"),
        COMMAS.replace("\n", "\r"),
        COMMAS.encode("utf-16"),
        COMMAS.encode("cp1252"),
        "sep=;\n" + SEMICOLONS,
        "\n" + COMMAS.replace("\n", "\n,,\n\n"),
        "Staff list\n" + COMMAS,
        "Staff list;;\nPrinted;May\n;;\n" + SEMICOLONS,
        "".join(f",{line},\n" for line in COMMAS.splitlines()),
        COMMAS.replace("\nNA", "\n\nCode,Name,Share\nNA"),
    ],
)
def test_saved_forms_read_alike(read_content, content):
    table = read_content(content)
    assert (table.headers, table.rows) == (HEADERS, ROWS)
    assert table.title.startswith("Staff list") == str(content).startswith("Staff list")


def test_encoding_setting_replaces_windows_1252(read_content):
    text = "Город,Цена\nМосква,5\n"
    for content in (text.encode("cp1251"), text.encode(), text.encode("utf-16")):
        assert read_content(content, encoding="cp1251").rows == [["Москва", "5"]]
    with pytest.raises(UserError, match="unknown encoding='ansi-2'"):
        read_content(text, encoding="ansi-2")


@pytest.mark.parametrize(
    "text, headers, row_count",
    [
        ("Name,Score,\nA,1,\n\nB,2,late\n", "Name|Score|", 2),
        ("Name,\nA,1\nB,2\n", "Name|", 2),
        ("Sales,Q1,\nShop,Town,Sold\nA,B,2\n", "Shop|Town|Sold", 1),
        ("Sales report,,\n,Q1,Q2\nA,1,2\n", "|Q1|Q2", 1),
        ("Report:,Sales\nBy:,Ann\n\nShop,Sold\nA,2\n", "Shop|Sold", 1),
        ('Title\tYear\n"Heroes\t1977\n"Low" live\t1978\n', "Title|Year", 2),
        ("Shop,Sold\nA,2\n\nSource: a survey\n", "Shop|Sold", 1),
        ("```\n| A | B |\n|---|---|\n| x | 1 |\n```\n", "A|B", 1),
        ("A,B\nx,n/a\ny,1\nz,2\n", "A|B", 3),
        ("# exported by tool, v2\n# site: A\nA,B\nx,1\n\n(1 row affected)\n", "A|B", 1),
        ("# x,y\n1,2\n3,4\n", "# x|y", 2),
        ("A,B\nx,1,\ny,2,\n", "A|B", 2),
        (",a,b\nx,2001,1999\ny,5,6\n", "|a|b", 2),
        ("Sample,Iron,Lead\nBlank,<LOD,n.d.\nA,4,2\nB,5,3\n", "Sample|Iron|Lead", 3),
        ("Shop,Sold\nA,1\nB,2\n\nEurope\nC,3\nD,4\n", "Shop|Sold", 5),
        ("Shop,Sold\nA,1\nB,2\n\nC,pending\nD,4\n", "Shop|Sold", 4),
        ("Item,Mass,Cost\nUnit,kg,$m\nx,1,2\ny,3,4\n", "Item Unit|Mass kg|Cost $m", 2),
        (",Sales,Sales\nShop,2023,2024\nA,1,2\n", "Shop|Sales 2023|Sales 2024", 1),
        ("Id,Name,\n,First,Last\n1,Ann,Lee\n2,Bo,Wu\n", "Id|Name First|Name Last", 2),
        (
            "Shop,2024,,,\n,H1,,H2,\n,Q1,Q2,Q3,Q4\nA,1,2,3,4\n",
            "Shop|2024 H1 Q1|2024 H1 Q2|2024 H2 Q3|2024 H2 Q4",
            1,
        ),
    ],
)
def test_header_is_distinguished_from_titles_data_and_notes(read_content, text, headers, row_count):
    table = read_content(text)
    assert ("|".join(table.headers), len(table.rows)) == (headers, row_count)


def test_header_rows_setting_overrides_detection(read_content):
    text = "Name,Math,Art\nAnn,absent,sick\nBo,1,2\nCy,3,4\n"
    with pytest.raises(UserError, match="line 2: .* Set header_rows to 1 or 2"):
        read_content(text)
    assert [len(read_content(text, header_rows=n).rows) for n in (0, 1, 2)] == [4, 3, 2]


@pytest.mark.parametrize(
    "text, titles",
    [
        ("Sales\nShop,Sold\nA,1\n\nStock\nShop,Sold\nA,7\n", ["Sales", "Stock"]),
        ("Shop,Sold\nA,1\nB,2\n\nItem,Town,Stock\nTea,Rome,3\n", ["table 1", "table 2"]),
        ("Item,Town,Stock\nTea,Rome,3\n\nShop,Sold\nA,1\nB,2\n", ["table 1", "table 2"]),
        ("Shop,Sold,\nA,1,\nB,2,\n,,\nItem,Town,Stock\nTea,Rome,3\n", ["table 1", "table 2"]),
    ],
)
def test_stacked_tables_are_split(read_content, text, titles):
    tables = read_content(text).items
    assert [table.title for table in tables] == titles
    assert all(all(table.headers) for table in tables)


def test_open_document_sheet(tmp_path):
    cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
    rows = "".join(
        f"<table:table-row>{''.join(map(cell.format, row))}</table:table-row>"
        for row in (["Town", "Code"], ["Lima", "007"])
    )
    with ZipFile(path := tmp_path / "towns.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr("content.xml", f'<table:table table:name="a">{rows}</table:table>')
    assert read_table(path).rows == [["Lima", "007"]]


def test_workbook_and_parquet_values_read_alike(tmp_path):
    row = {
        "Id": "007",
        "Day": datetime.date(2020, 1, 2),
        "Pay": 3.0,
        "Time": datetime.timedelta(hours=26, seconds=5),
    }
    save_workbook(tmp_path / "t.xlsx", [["Staff"], [], list(row), list(row.values())])
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist([row]), tmp_path / "t.parquet")
    for name in ("t.xlsx", "t.parquet"):
        table = read_table(tmp_path / name)
        assert (table.headers, table.rows) == (list(row), [["007", "2020-01-02", "3", "26:00:05"]])


def test_merged_label_fills_its_rows_and_merged_amount_does_not(tmp_path):
    rows = [["Year", "Team", "Fee", "Name"], [2023, "Red", 10, "a"], [None, None, None, "b"]]
    table = read_table(save_workbook(tmp_path / "t.xlsx", rows, ["A2:A3", "B2:B3", "C2:C3"]))
    assert table.rows[1] == ["2023", "Red", "", "b"]


@pytest.mark.parametrize("header, amount", [("Fee", "$100"), ("Year 1 cost", 100)])
def test_merged_amount_counts_once(tmp_path, header, amount):
    path = save_workbook(tmp_path / "t.xlsx", [["Name", header], ["A", amount], ["B"]], ["B2:B3"])
    assert read_table(path).rows[1] == ["B", ""]


def test_values_omitted_from_arithmetic_are_logged(read_content, caplog):
    read_content("Name,Pay\n" + "".join(f"n{i},1\n" for i in range(60)) + "big,5 (est.)\nTotal,60")
    assert "1 summary rows are left out of arithmetic, such as row 61" in caplog.text
    assert "1 cells of column 'Pay' are not a number and have no value" in caplog.text
    read_content("Firm,Sales\nA,380\nB,240\nTotal,460\n")
    assert "the last row ('Total') is read as data" in caplog.text


def test_formula_results(tmp_path):
    def read_result(cell_type, result):
        replacements = [
            ('<c r="B2">', f'<c r="B2" t="{cell_type}">'),
            *((empty, f"<v>{result}</v>") for empty in ("<v></v>", "<v/>", "<v />")),
        ]
        rows = [["Item", "Total"], ["Tea", "=2*3"]]
        return read_table(save_workbook(tmp_path / "t.xlsx", rows, (), replacements)).rows[0][1]

    assert read_result("n", 6) == "6"
    assert read_result("str", "") == ""
    assert read_result("e", "#DIV/0!") == "#DIV/0!"
    with pytest.raises(UserError, match="no stored result"):
        read_result("n", 0)  # a placeholder, since the workbook asks to be recalculated


@pytest.mark.parametrize(
    "value, format_code, text, number",
    [
        (0.1234, "0%", "12%", 12.34),
        (-1234.5, "#,##0.00_);[Red](#,##0.00)", "(1,234.50)", -1234.5),
        (-5, '0" CR";0" DR"', "-5 DR", -5),
        (4817250, '0.0,,"M"', "4.8M", 4817250),
        (4817250, "#,##0,", "4,817", 4817250),
        (1234.5, "#,##0.00\\ [$€-407]", "1,234.50 €", 1234.5),
        (-0.25, "0.0%;[Red]▼0.0%", "▼25.0%", -25),
        (0.255, "[>1]0%;0.0%", "25.5%", 25.5),
        (0.2, "#,##0", "0", 0.2),
        (42, '"INV-"0000', "INV-0042", "INV-0042"),
    ],
)
def test_number_format_keeps_the_stored_value(value, format_code, text, number):
    cell = format_number(value, format_code)
    assert cell == text
    assert get_typed_table(Table(["a"], [[cell]])).columns[0].values == [number]


@pytest.mark.parametrize(
    "content, name, message",
    [
        ("a,b\n1,2\n1,2,3\n4,5\n", "t.csv", "line 3: 3 cells"),
        ('a,b\n1,"2\n3,4\n', "t.csv", "line 2"),
        ("a;b,c\n1;2,3\n", "t.csv", "sep="),
        ("a,b\n1,2\n".encode("utf-16-le"), "t.csv", "not text in utf-8 or cp1252.*set encoding"),
        ("a,b\n1,、\n".encode("shift_jis"), "t.csv", "set encoding"),
        ("a,b\n", "t.csv", "no table"),
        ("", "t.csv", "no table"),
        ("nonsense", "t.xlsx", "not a readable workbook"),
        ("nonsense", "t.parquet", "not a readable Parquet"),
        ("", "t.pdf", "not a table file"),
    ],
)
def test_error_names_file_and_cause(read_content, content, name, message):
    with pytest.raises(UserError, match=f"{name}.*{message}"):
        read_content(content, name)


def test_oversized_file_is_refused(read_content, monkeypatch):
    monkeypatch.setattr(table_file, "MAX_TABLE_BYTES", 10)
    with pytest.raises(UserError, match="over the limit"):
        read_content(COMMAS)


CELLS = st.text('ab1 ,;"\né', min_size=1).map(str.strip).filter(bool)


@given(st.lists(st.lists(CELLS, min_size=3, max_size=3), min_size=1), st.sampled_from(",;\t"))
def test_cells_round_trip_with_any_delimiter(tmp_path_factory, rows, delimiter):
    path = tmp_path_factory.getbasetemp() / "written.csv"
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, delimiter=delimiter).writerows([HEADERS, *rows])
    assert read_table(path).rows == rows
