"""Reads a column as numbers: its decimal separator, its unit, and whether it is ambiguous."""

import re
from collections import Counter
from collections.abc import Callable, Collection

from components.records import Notation, Table
from components.tables.cells import (
    COUNTED_NOUN,
    IDENTIFIER,
    Amount,
    ColumnType,
    clean_cell,
    is_missing,
    parse_cells,
    parse_number_cell,
)
from components.tables.dates import MONTHS
from components.text.number_words import CURRENCY_SYMBOLS
from components.text.numbers import YEAR

EVIDENCE_ROWS = 1000
LIST_LIKE = re.compile(r"[1-9],[1-9]")  # may be the items 1 and 2
THOUSANDS_CURRENCY = re.compile(r"\W*[$£¥].*,")
MAGNITUDE_SUFFIX = re.compile(r"(?i)\d(k|bn?)$")

SeparatorEvidence = dict[str, set[str]]  # the cells that parse only with a separator, by separator


def find_separator_evidence(table: Table) -> SeparatorEvidence:
    """Return the cells of `table`'s number columns that allow only one decimal separator."""
    evidence: SeparatorEvidence = {}
    for cells in zip(*table.rows[:EVIDENCE_ROWS], strict=True):
        counts = Counter(clean_cell(cell) for cell in cells if not is_missing(cell))
        for separator, other in (".,", ",."):
            texts = _parse_amounts(counts, separator) if any(separator in t for t in counts) else {}
            if proofs := {text for text in texts if not parse_number_cell(text, other)}:
                evidence.setdefault(separator, set()).update(proofs)
    return evidence


def infer_numbers(
    counts: Counter[str], notation: Notation, get_evidence: Callable[[], SeparatorEvidence]
) -> ColumnType | None:
    """Return the type of the column with the text `counts`, or None if it is not numeric."""
    if any(map(IDENTIFIER.fullmatch, counts)) or _has_open_year_ranges(counts):
        return None
    separator, ambiguity = ".", None
    amounts = _parse_amounts(counts, ".")
    if any("," in text or "." in text for text in counts):
        with_commas = _parse_amounts(counts, ",")
        if len(with_commas) > len(amounts):
            separator = ","
        elif amounts and len(with_commas) == len(amounts):
            separator, ambiguity = _choose_separator(amounts, with_commas, notation, get_evidence)
        amounts = amounts if separator == "." else with_commas
    if not amounts:
        return None
    if any(a.unit == "m" for a in amounts.values()) and any(map(MAGNITUDE_SUFFIX.search, amounts)):
        # Beside 900k, 1.2m is millions and not metres.
        millions = Counter(text[:-1] + "M" for text in amounts if re.search(r"\dm$", text))
        amounts |= {t[:-1] + "m": a for t, a in _parse_amounts(millions, separator).items()}
    units = sorted({amount.unit for amount in amounts.values()} - {""})
    unit = units[0] if len(units) == 1 else ""
    nouns = (COUNTED_NOUN.fullmatch(text) for text in amounts)
    has_nouns = any(noun and f"{noun[2]}s" in units for noun in nouns) if units[1:] else False
    if has_nouns or unit.removesuffix("s") in MONTHS:
        return None  # such as "3 days" and "2 weeks", or "5 may" and "6 june"
    values = {text: amount.value for text, amount in amounts.items()}
    return ColumnType("number", values, unit, _check_units(amounts, units) or ambiguity, separator)


def _parse_amounts(counts: Counter[str], decimal_separator: str) -> dict[str, Amount]:
    return parse_cells(counts, lambda text: parse_number_cell(text, decimal_separator))


def _has_open_year_ranges(texts: Collection[str]) -> bool:
    """Return whether `texts` are years of which some, such as `1998-`, only look negative."""
    return any(text.endswith("-") or text.startswith("(") for text in texts) and all(
        YEAR.fullmatch(text.strip("-() ")) for text in texts
    )


def _check_units(amounts: dict[str, Amount], units: list[str]) -> str | None:
    """Return the ambiguity of `amounts` that are not on one scale, or None."""
    if len(units) > 1:
        return f"it mixes the units {units[0]} and {units[1]}. Convert it to one unit."
    if units == ["%"]:
        for text, amount in amounts.items():
            if not amount.unit and 0 < abs(amount.value) <= 1:
                return f"{text} may be a fraction or a percentage. Write it with a percent sign."
    return None


def _choose_separator(
    with_points: dict[str, Amount],
    with_commas: dict[str, Amount],
    notation: Notation,
    get_evidence: Callable[[], SeparatorEvidence],
) -> tuple[str, str | None]:
    """Return the decimal separator and any ambiguity of a column that parses with both."""
    differing = [t for t, amount in with_points.items() if with_commas.get(t, amount) != amount]
    if not differing or notation.decimal_separator:
        return notation.decimal_separator if differing and notation.decimal_separator else ".", None
    evidence, text = get_evidence(), differing[0]
    if list(evidence) == ["."]:
        return ".", None
    if list(evidence) == [","] and (
        notation.may_use_decimal_comma or not all(map(LIST_LIKE.fullmatch, evidence[","]))
    ):
        return ",", None
    # A price has no three decimals, and 1.250 beside 80 suggests that the point groups thousands.
    may_group_with_points = "." in text and any(
        set(amount.unit) & set(CURRENCY_SYMBOLS) or ("." not in cell and abs(amount.value) >= 10)
        for cell, amount in with_points.items()
    )
    is_ambiguous = notation.may_use_decimal_comma or may_group_with_points or "," in evidence
    if not is_ambiguous or any(map(THOUSANDS_CURRENCY.match, differing)):
        return ".", None
    low, high = sorted(amounts[text].value for amounts in (with_points, with_commas))
    return ".", f"{text} may be {low} or {high}. Set decimal_separator to point or comma."
