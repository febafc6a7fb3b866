"""The words in which questions refer to a table. Without them, its headers are used."""

import re
from dataclasses import dataclass, field
from random import Random

ALTERNATIVES = re.compile(r"\[([^\[\]]*)\]")


@dataclass(frozen=True)
class ColumnWording:
    """Every list holds alternatives. `{}` stands for a cell, or in `lookups` for a row's label."""

    names: list[str] = field(default_factory=list)  # synonyms of the header
    phrases: list[str] = field(default_factory=list)  # follow a noun: "in the {} region"
    predicates: list[str] = field(default_factory=list)  # of a plural subject: "work in {}"
    lookups: list[str] = field(default_factory=list)  # "How much does {} cost"
    totals: list[str] = field(default_factory=list)  # ask for the sum: "How much did we spend"
    totals_of: list[str] = field(default_factory=list)  # for one category: "How much did {} sell"
    most: list[str] = field(default_factory=list)  # predicates: "earns the most"
    least: list[str] = field(default_factory=list)
    highest: list[str] = field(default_factory=list)  # adjectives: "most expensive"
    lowest: list[str] = field(default_factory=list)
    above: list[str] = field(default_factory=list)  # predicates with a comparison: "earn {}"
    verbs: list[str] = field(default_factory=list)  # for a date: "hired"
    is_person: bool = False
    is_adjective: bool = False  # whether a cell can precede the noun: "paid invoices"


@dataclass(frozen=True)
class TableWording:
    nouns: list[str] = field(default_factory=lambda: ["row", "entry", "record"])  # for one row
    columns: dict[str, ColumnWording] = field(default_factory=dict)  # by header


def fill_template(rng: Random, template: str, *cells: str, **fields: object) -> str:
    """Draw one option of each `[a|b]`, innermost first, and then fill in the `{}` fields."""
    while ALTERNATIVES.search(template):
        template = ALTERNATIVES.sub(lambda match: rng.choice(match[1].split("|")), template)
    return " ".join(template.format(*cells, **fields).split())


def pluralize(noun: str) -> str:
    if noun.endswith("person"):
        return noun.removesuffix("person") + "people"
    if noun.endswith("y") and noun[-2:-1] not in "aeiou":
        return f"{noun[:-1]}ies"
    if noun.endswith(("ch", "sh", "x", "ss", "us")):
        return f"{noun}es"
    return noun if noun.endswith("s") else f"{noun}s"
