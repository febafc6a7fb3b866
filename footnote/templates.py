"""Finds the template that a model was trained with, from the format name stored beside it."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast

from components.contract import PositiveInt
from components.templates.craft import Craft
from components.templates.rsat import Rsat
from components.templates.sql import Sql
from components.templates.template import Template

FORMAT_FILE = "footnote.json"  # in an exported model's directory


@dataclass(kw_only=True)
class AutoTemplate:
    """`template=auto`: the model's own format, or `rsat` for a model that records none."""

    max_prompt_tokens: PositiveInt = 4096
    label_cells: bool = False  # for a model that records no format

    def create_template(self, format_name: str | None) -> Template | None:
        """Return None for a format that cannot answer questions, such as a verifier's."""
        name, _, detail = (format_name or "rsat").partition(", ")
        if name == "rsat":
            label_cells = bool(detail) if format_name else self.label_cells
            return Rsat(max_prompt_tokens=self.max_prompt_tokens, label_cells=label_cells)
        if name == "craft":
            return Craft(max_prompt_tokens=self.max_prompt_tokens, tags=cast(Any, detail.split()))
        return Sql(max_prompt_tokens=self.max_prompt_tokens) if name == "sql" else None


def write_exported_format(directory: Path, format_name: str) -> None:
    (directory / FORMAT_FILE).write_text(json.dumps({"format": format_name}) + "\n")


def read_exported_format(directory: Path) -> str | None:
    path = directory / FORMAT_FILE
    return json.loads(path.read_text())["format"] if path.is_file() else None
