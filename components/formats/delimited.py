"""Splits delimited text (CSV, TSV or a Markdown table) into rows, and detects its delimiter."""

import csv
import io
import re
from collections import Counter
from itertools import islice
from pathlib import Path
from typing import Any

from components.contract import UserError
from components.formats.headers import could_be_header
from components.formats.sheet import Row

DELIMITERS = ",;\t|"
SAMPLE_CHARACTERS = 100_000
SAMPLE_LINES = 200
LEADING_COMMENTS = re.compile(r"(?P<comments>(?:#+ (?!of )\w.*\n)+)(?P<next_line>.*)")
DELIMITER_DECLARATION = re.compile(r'"?sep=(.)"?\n')  # Excel's way to name the delimiter


def parse_delimited(text: str, path: Path) -> tuple[list[Row], str]:
    """Return the rows of `text`, which was read from `path`, and its delimiter."""
    match = LEADING_COMMENTS.match(text)
    # A comment directly above numbers is their header, as NumPy writes it.
    if match and could_be_header(re.split(f"[{DELIMITERS}]", match["next_line"])):
        lines = match["comments"].split("\n")[:-1]
        rows, delimiter = _parse_rows("\n" * len(lines) + text[match.end("comments") :], path)
        comments = [Row(number, [line.lstrip("# ")]) for number, line in enumerate(lines, 1)]
        return comments + rows[len(lines) :], delimiter
    return _parse_rows(text, path)


def _parse_rows(text: str, path: Path) -> tuple[list[Row], str]:
    if declaration := DELIMITER_DECLARATION.match(text):
        delimiter, text = declaration[1], text[declaration.end() - 1 :]
    else:
        delimiter = _detect_delimiter(text, path)
    if delimiter != "\t":
        return _split_rows(text, path, delimiter=delimiter), delimiter
    # Tab-separated files rarely quote. A quote mark that is unclosed, or that would enclose both
    # tabs and line breaks, is part of its cell.
    try:
        rows = _split_rows(text, path, delimiter="\t")
        if not any("\n" in cell and "\t" in cell for row in rows for cell in row.cells):
            return rows, delimiter
    except UserError:
        pass
    return _split_rows(text, path, delimiter="\t", quoting=csv.QUOTE_NONE), delimiter


def _split_rows(text: str, path: Path, **dialect: Any) -> list[Row]:
    reader = csv.reader(io.StringIO(text), skipinitialspace=True, strict=True, **dialect)
    rows, line = [], 1
    try:
        for cells in reader:
            rows.append(Row(line, cells))
            line = reader.line_num + 1
    except csv.Error as error:
        raise UserError(
            f"{path}, line {line}: {error}. Close each quote, and double any quote inside a cell."
        ) from None
    return rows


def _detect_delimiter(text: str, path: Path) -> str:
    """Return the delimiter that leaves the fewest lines unsplit, and then the fewest uneven."""
    sample = text[:SAMPLE_CHARACTERS]
    first_line, *other_lines = sample.strip().split("\n")[:SAMPLE_LINES]
    if not set(first_line) & set(DELIMITERS) and all(
        re.fullmatch(r"[^,;\t|]+(, [^,;\t|]+)?", line) for line in other_lines
    ):
        return "\t"  # one column of names such as "Smith, John"
    costs = {}
    for delimiter in DELIMITERS:
        reader = csv.reader(io.StringIO(sample), delimiter=delimiter, skipinitialspace=True)
        width_counts = Counter(len(row) for row in islice(reader, SAMPLE_LINES) if row)
        unsplit_count = width_counts.pop(1, 0)
        if width_counts:
            costs[delimiter] = (unsplit_count, width_counts.total() - max(width_counts.values()))
    best = [delimiter for delimiter, cost in costs.items() if cost == min(costs.values())]
    if not best or (path.suffix.lower() == ".tsv" and "\t" in costs):
        return "\t"
    if len(best) > 1:
        raise UserError(
            f"{path}: both {best[0]!r} and {best[1]!r} could separate the cells. "
            f"Add a first line that names the delimiter: sep={best[0]} or sep={best[1]}"
        )
    return best[0]
