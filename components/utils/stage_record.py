"""`stage.json`: what a stage recorded, and the digests of the files that it wrote."""

import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import TypedDict

from components.contract import Metrics, UserError
from components.utils.hashing import compute_file_digest, list_files
from components.utils.integrity import find_truncated_file
from components.utils.trained_weights import find_missing_weights

RECORD_FILE = "stage.json"
CURVES_FILE = "curves.jsonl"


class FileDigest(TypedDict):
    size: int
    sha256: str


@dataclass
class StageRecord:
    """The field names are a stored format."""

    name: str
    key: str
    seconds: float
    metrics: Metrics
    facts: dict[str, str]  # `Workspace.metadata`
    is_final: bool
    files: dict[str, FileDigest] | None = None  # by relative path; release 0.4.0 wrote none

    @property
    def is_training(self) -> bool:
        return "format" in self.facts  # the format of the template that the stage trained on


class CorruptEntryError(UserError):
    def __init__(self, directory: Path, reason: str) -> None:
        self.reason = reason
        super().__init__(
            f"The store entry {directory} is corrupt: {reason}. Repeat the command that produced "
            f"it, or remove it with +exp=store store.prune_key={directory.name}."
        )


def compute_file_digests(directory: Path) -> dict[str, FileDigest]:
    return {
        path.relative_to(directory).as_posix(): FileDigest(
            size=path.stat().st_size, sha256=compute_file_digest(path)
        )
        for path in list_files(directory)
    }


def is_store_entry(directory: Path) -> bool:
    """Return whether `directory` has a record, or is in a store and so should have one."""
    is_in_store = directory.is_dir() and directory.resolve().match("v[0-9]*/done/*")
    return is_in_store or (directory / RECORD_FILE).is_file()


def read_record(directory: Path) -> StageRecord:
    try:
        return StageRecord(**json.loads((directory / RECORD_FILE).read_bytes()))
    except (FileNotFoundError, NotADirectoryError, ValueError, TypeError):
        raise CorruptEntryError(directory, f"{RECORD_FILE} is missing or invalid") from None


def read_verified_record(directory: Path, compare_digests: bool = True) -> StageRecord:
    """Return the record in `directory`, or raise CorruptEntryError if a recorded file differs.

    With `compare_digests=False` only file sizes are compared, which takes no time.
    """
    record = read_record(directory)
    if record.files is None and (truncated := find_truncated_file(directory, CURVES_FILE)):
        raise CorruptEntryError(directory, f"{truncated.relative_to(directory)} is truncated")
    is_grpo = "path" in record.facts  # only GRPO records which code path it took
    is_unlisted = record.files is None and record.is_training
    if is_unlisted and (missing := find_missing_weights(directory, is_grpo)):
        raise CorruptEntryError(directory, f"{missing} is missing")
    for name, expected in (record.files or {}).items():
        path = directory / name
        if not path.is_file():
            raise CorruptEntryError(directory, f"{name} is missing")
        if (size := path.stat().st_size) != expected["size"]:
            raise CorruptEntryError(directory, f"{name} has {size} bytes, not {expected['size']}")
        if compare_digests and compute_file_digest(path) != expected["sha256"]:
            raise CorruptEntryError(directory, f"{name} was modified")
    return record


def find_base_model(directory: Path, metadata: dict[str, str]) -> str:
    """Return the hub id or existing directory of the base model that `metadata` records."""
    name = metadata["model"]
    if not re.fullmatch(r"[0-9a-f]{20}", metadata["revision"]):  # a hub commit has 40 digits
        return name
    candidates = [name, metadata.get("base_directory", name)]
    if found := next((path for path in candidates if Path(path).is_dir()), None):
        return found
    raise UserError(
        f"{directory} was trained on the model directory {Path(candidates[-1]).absolute()}, which "
        "does not exist. Give its new location as base=DIRECTORY for ask and export, or as "
        "model.name=DIRECTORY for an experiment."
    )
