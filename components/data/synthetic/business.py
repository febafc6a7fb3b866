"""Generated business spreadsheets, with questions in varied wording and their queries."""

import datetime
from collections.abc import Iterable
from dataclasses import dataclass, fields
from functools import cache
from pathlib import Path
from random import Random
from typing import Any

import yaml

from components.contract import PositiveInt
from components.data.source import Source, require_split
from components.data.synthetic import tables
from components.records import Example, Table
from components.tables.generation.questions import generate_query_examples
from components.tables.generation.wording import ColumnWording, TableWording
from components.utils.hashing import create_rng

HELD_OUT_TABLE_COUNTS = {"validation": 10, "test": 50}
NAME_POOLS = {
    "people": tables.PEOPLE,
    "companies": tables.FIRMS,
    "products": tables.PRODUCTS,
    "works": tables.WORKS,
}
DATE_FORMATS = ["%Y-%m-%d", "%Y-%m-%d", "%d %b %Y", "%b %d, %Y"]
WORDING_FIELDS = [field.name for field in fields(ColumnWording)]
MIN_ROWS, MAX_ROWS = 20, 40
MIN_COLUMNS, MAX_COLUMNS = 5, 8


@dataclass(kw_only=True)
class Business(Source):
    version = 1

    train_tables: PositiveInt = 150
    questions_per_table: PositiveInt = 8

    def files(self, split: str) -> list[Path]:
        require_split(split, ["train", *HELD_OUT_TABLE_COUNTS], "business")
        return []

    def read(self, split: str) -> Iterable[Example]:
        for index in range({"train": self.train_tables, **HELD_OUT_TABLE_COUNTS}[split]):
            rng = create_rng("business", self.seed, split, index)
            table, wording = generate_spreadsheet(rng, rng.randint(MIN_ROWS, MAX_ROWS))
            yield from generate_query_examples(
                table, self.questions_per_table, rng, "business", wording
            )


def generate_spreadsheet(rng: Random, row_count: int) -> tuple[Table, TableWording]:
    """Return some columns of a random topic: always its labels and its last column."""
    topic = rng.choice(_load_topics())
    specs = topic["columns"]
    optional = [i for i, spec in enumerate(specs[:-1]) if not spec.get("is_label")]
    dropped = rng.sample(optional, max(0, len(specs) - rng.randint(MIN_COLUMNS, MAX_COLUMNS)))
    style = {"currency": rng.choice(["$", "$", "€", "£", "", ""]), "date": rng.choice(DATE_FORMATS)}
    columns, wordings = {}, {}
    for spec in (spec for index, spec in enumerate(specs) if index not in dropped):
        header = rng.choice(spec["headers"])
        columns[header] = _generate_cells(spec, row_count, style, rng)
        wordings[header] = ColumnWording(**{k: spec[k] for k in WORDING_FIELDS if k in spec})
    rows = [list(row) for row in zip(*columns.values(), strict=True)]
    return Table(list(columns), rows), TableWording(topic["nouns"], wordings)


def _generate_cells(
    spec: dict[str, Any], row_count: int, style: dict[str, str], rng: Random
) -> list[str]:
    if "prefix" in spec:
        prefix, first = rng.choice(spec["prefix"]), rng.randint(100, 1000)
        return [f"{prefix}{first + row}" for row in range(row_count)]
    if spec.get("is_label"):
        return NAME_POOLS[spec["choices"]](rng, row_count)
    if "verbs" in spec:
        first_day = datetime.date(rng.randint(2018, 2026), 1, 1)
        days = (first_day + datetime.timedelta(rng.randrange(900)) for _ in range(row_count))
        cells = [day.strftime(style["date"]) for day in days]
    elif "range" in spec:
        cells = [_format_number(rng.uniform(*spec["range"]), spec, style) for _ in range(row_count)]
    else:
        choices = spec["choices"]
        pool = NAME_POOLS[choices](rng, 6) if isinstance(choices, str) else choices
        cells = rng.choices(rng.sample(pool, min(len(pool), rng.randint(3, 5))), k=row_count)
    missing_rate = 0.1 if rng.random() < 0.12 else 0
    return ["" if rng.random() < missing_rate else cell for cell in cells]


def _format_number(value: float, spec: dict[str, Any], style: dict[str, str]) -> str:
    currency = style["currency"] if spec.get("unit") == "money" else ""
    text = f"{abs(value):{',' if currency else ''}.{spec.get('decimals', 0)}f}"
    return f"{'-' if value <= -1 else ''}{currency}{text}{'%' if spec.get('unit') == '%' else ''}"


@cache
def _load_topics() -> list[dict[str, Any]]:
    return yaml.safe_load(Path(__file__).with_suffix(".yaml").read_text(encoding="utf-8"))["topics"]
