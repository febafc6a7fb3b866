from components.records import Table
from components.tables.plain_notation import get_plain_notation


def test_quoted_cells_and_computed_numbers_are_rewritten():
    rows = [["North", "(500)", "1.234,5 €"], ["South", "200", "2,25 €"]]
    notation = get_plain_notation(Table(["Region", "Profit", "Price"], rows))
    assert notation.evidence.rows == [["North", "-500", "1234.5 €"], ["South", "200", "2.25 €"]]
    text = "North (500) and South (200) cost 1.234,5 € + 2,25 € = 1.236,75 in [0,2]."
    expected = "North -500 and South (200) cost 1234.5 € + 2.25 € = 1236.75 in [0,2]."
    assert notation.convert_text(text) == expected


def test_ordinary_table_is_not_copied(example):
    notation = get_plain_notation(example.evidence)
    assert notation.evidence is example.evidence
    assert notation.convert_text("Rows 1,2 (19)") == "Rows 1,2 (19)"
