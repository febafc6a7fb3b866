"""Reads and writes text, JSON and JSON Lines, with errors that name the file and line."""

import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from components.contract import UserError

MAX_TEXT_BYTES = 2 * 1024**3
C1_CONTROL = re.compile("[\x80-\x9f]")  # terminals interpret these, and json.dumps keeps them


def require_file(path: Path, max_bytes: int) -> None:
    if path.is_dir():
        raise UserError(f"{path} is a directory. Name a file in it.")
    if not path.is_file():
        raise UserError(f"{path}: no such file. Check the path.")
    if path.stat().st_size > max_bytes:
        raise UserError(f"{path} is over the limit of {max_bytes // 1024**2:,} MB. Split it.")


def read_text(path: Path) -> str:
    require_file(path, MAX_TEXT_BYTES)
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        line_number = error.object.count(b"\n", 0, error.start) + 1
        fix = "Save the file as UTF-8 (in Excel, as CSV UTF-8)."
        raise UserError(f"{path}, line {line_number}: not UTF-8 text. {fix}") from None


def read_json(path: Path) -> Any:
    try:
        return json.loads(read_text(path))
    except json.JSONDecodeError as error:
        raise UserError(f"{path}, line {error.lineno}: not valid JSON ({error.msg}).") from None


def read_lines(path: Path) -> Iterator[tuple[str, str]]:
    """Yield (location, line) for each non-blank line. A location reads "PATH, line 3"."""
    for line_number, line in enumerate(read_text(path).split("\n"), 1):
        if line.strip():
            yield f"{path}, line {line_number}", line


class WrittenFloat(float):
    """A float that keeps its source `text`, so that 20.30 can be converted back to "20.30"."""

    def __init__(self, text: str) -> None:
        self.text = text


def read_jsonl(path: Path) -> Iterator[tuple[str, dict[str, Any]]]:
    fix = "Write one JSON object on each line, with no list around them."
    for location, line in read_lines(path):
        try:
            record = json.loads(line, parse_float=WrittenFloat)
        except (ValueError, RecursionError) as error:
            reason = getattr(error, "msg", error)
            raise UserError(f"{location}: not valid JSON ({reason}). {fix}") from None
        if not isinstance(record, dict):
            raise UserError(f"{location}: not a JSON object. {fix}")
        yield location, record


def read_records(path: Path) -> list[dict[str, Any]]:
    return [record for _, record in read_jsonl(path)]


def write_jsonl(path: Path, records: Iterable[object]) -> None:
    # A lone surrogate has no UTF-8 form; with a backslash it becomes its own JSON escape.
    with path.open("w", encoding="utf-8", errors="backslashreplace") as file:
        for record in records:
            line = json.dumps(record, ensure_ascii=False)
            file.write(C1_CONTROL.sub(lambda match: json.dumps(match[0])[1:-1], line) + "\n")


def write_json(path: Path, value: object) -> None:
    path.write_text(json.dumps(value, indent=2) + "\n", encoding="utf-8")
