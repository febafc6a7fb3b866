import csv

from components.reports.intervals import compute_mean
from components.reports.tables import ResultTable, Row


def test_labels_are_escaped_in_every_format(tmp_path):
    label = "=a|b\x1b[2J"
    table = ResultTable("t", label, ["method"], [Row([label], {label: compute_mean([0.5])})])
    table.write_files(tmp_path)
    texts = [table.format_text(), *(path.read_text() for path in tmp_path.iterdir())]
    assert len(texts) == 4 and not any("\x1b" in text for text in texts)
    assert r"| =a\|b" in (tmp_path / "t.md").read_text()
    (record,) = csv.DictReader((tmp_path / "t.csv").read_text().splitlines())
    assert (record["method"][:5], record["mean"], record["n"]) == ("'=a|b", "0.5", "1")
