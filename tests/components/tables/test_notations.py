"""Writes one table in many notations and file types. Every consumer must compute the same."""

import csv
from dataclasses import replace
from decimal import Decimal
from random import Random

import openpyxl
import pyarrow.parquet
import pytest

from components.formats.example_file import EXAMPLES_FILE, read_stored_examples, write_examples
from components.formats.table_file import read_table
from components.grounding.scorer import Grounding
from components.models.nli import NliModel
from components.scorers.scorer import ParsedOutput
from components.tables.generation.traced.questions import generate_examples
from components.tables.sql.database import get_database
from components.templates.rsat import Rsat
from components.text.numbers import parse_quantity

HEADERS = ["Region", "Profit"]
NAMES = ["Málaga", "Zürich", "Oslo", "Lima", "Quito"]
SWAPPED_SEPARATORS = str.maketrans(".,", ",.")
NOTATIONS = {
    "plain": lambda value: f"{value}",
    "grouped": lambda value: f"{value:,}",
    "spaces": lambda value: f"{value:,}".replace(",", "\u00a0"),
    "apostrophes": lambda value: f"{value:,}".replace(",", "'"),
    "decimal_comma": lambda value: f"{value}".replace(".", ","),
    "european": lambda value: f"{value:,} €".translate(SWAPPED_SEPARATORS),
    "en_dash": lambda value: f"{value}".replace("-", "–"),
    "parentheses": lambda value: f"(${-value:,})" if value < 0 else f"${value:,}",
    "dollar_minus": lambda value: f"${value:,}",
    "trailing_minus": lambda value: f"{-value}-" if value < 0 else f"{value}",
    "unit": lambda value: f"{value} kg",
    "magnitude": lambda value: f"{value.scaleb(-3):f}K",
}
NUMBER_FORMATS = ["General", "#,##0.00;[Red]#,##0.00", '"$"#,##0.00_);\\("$"#,##0.00\\)']
TEXT_FILES = [(".csv", ",", "utf-8-sig"), (".csv", ";", "cp1252"), (".txt", "\t", "utf-16")]
FORMS = [*NOTATIONS, *NUMBER_FORMATS, "parquet"]


def write_table(directory, rows, form, rng):
    """Write `rows` of (name, value) in a text notation, a workbook's format or Parquet."""
    if form in NOTATIONS:
        suffix, delimiter, encoding = rng.choice(TEXT_FILES)
        cells = [[name, "N/A" if v is None else NOTATIONS[form](v)] for name, v in rows]
        with (path := directory / f"t{suffix}").open("w", encoding=encoding, newline="") as file:
            csv.writer(file, delimiter=delimiter).writerows([HEADERS, *cells])
        return path
    numbers = [[name, value and float(value)] for name, value in rows]
    if form == "parquet":
        records = [dict(zip(HEADERS, row, strict=True)) for row in numbers]
        pyarrow.parquet.write_table(pyarrow.Table.from_pylist(records), directory / "t.parquet")
        return directory / "t.parquet"
    workbook = openpyxl.Workbook()
    for index, row in enumerate([HEADERS, *numbers], 1):
        workbook.active.append(row)
        workbook.active.cell(index, 2).number_format = form
    workbook.save(directory / "t.xlsx")
    return directory / "t.xlsx"


@pytest.fixture(params=FORMS)
def case(request, tmp_path):
    """The true values by name, and the teacher's examples after a round trip through the store."""
    rng = Random(request.param)
    cents = [rng.randint(-2_000_000, -1), *rng.sample(range(1, 2_000_000), len(NAMES) - 1)]
    values = {name: Decimal(cent).scaleb(-2) for name, cent in zip(NAMES, cents, strict=True)}
    rows = [*rng.sample(list(values.items()), len(NAMES)), ("Bergen", None)]
    rows.append(("Total", sum(values.values())))
    table = read_table(write_table(tmp_path, rows, request.param, rng))
    write_examples(tmp_path / EXAMPLES_FILE, generate_examples(table, 10, rng, "t"))
    return values, read_stored_examples(tmp_path)


def test_teacher_and_sql_give_the_true_answers(case):
    values, examples = case
    database = get_database(examples[0].evidence)
    ((total, minimum),) = database.fetch_rows("SELECT sum(Profit), min(Profit) FROM t")
    assert (total, minimum) == pytest.approx((float(sum(values.values())), float(values["Málaga"])))
    largest = database.execute("SELECT Region FROM t ORDER BY Profit DESC LIMIT 1").answer
    assert largest == max(values, key=values.get)
    assert {"sum", "superlative", "comparison"} <= {e.metadata["kind"] for e in examples}
    for example in examples:
        names = [name for name in NAMES if name in example.question] or NAMES
        if example.metadata["kind"] == "sum":
            assert parse_quantity(example.answer).value == sum(map(values.get, names))
        elif example.metadata["kind"] in ("superlative", "comparison"):
            select = min if "low" in example.question or "small" in example.question else max
            assert example.answer == select(names, key=values.get)


def test_grounding_verifies_the_teacher_and_rejects_a_changed_answer(case):
    values, examples = case
    outputs = []
    for example in examples:
        other_name = next(name for name in values if name != example.answer)
        for answer in (example.answer, other_name if example.answer in values else "77777"):
            text = Rsat().target(replace(example.trace, answer=answer))
            outputs.append(ParsedOutput.parse(Rsat(), example, text))
    scores = Grounding(NliModel(name="not/needed"))(outputs)
    assert [score.reason for score in scores[::2] if score.value != 1] == []
    assert max(score.value for score in scores[1::2]) < 0.5
