"""Detects truncated files from their format alone, where no digest was recorded."""

import json
import zipfile
from pathlib import Path

from components.utils.hashing import list_files


def find_truncated_file(directory: Path, ignored_name: str = "") -> Path | None:
    """Return the first truncated file under `directory` that is not named `ignored_name`."""
    paths = (path for path in list_files(directory) if path.name != ignored_name)
    return next((path for path in paths if not _is_complete(path)), None)


def _is_complete(path: Path) -> bool:
    """Return False if `path` has a known format and does not end as that format requires."""
    match path.suffix:
        case ".json":
            return _is_valid_json(path)
        case ".jsonl":
            return _ends_with_newline(path)
        case ".pt" | ".pth" | ".bin":
            return zipfile.is_zipfile(path)  # torch.save writes a zip archive
        case ".safetensors":
            return _is_valid_safetensors(path)
        case _:
            return True


def _ends_with_newline(path: Path) -> bool:
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - 1))
        return file.read() == b"\n"


def _is_valid_json(path: Path) -> bool:
    try:
        json.loads(path.read_bytes())
    except ValueError:
        return False
    return True


def _is_valid_safetensors(path: Path) -> bool:
    from safetensors import SafetensorError, safe_open

    try:
        with safe_open(path, framework="numpy"):  # compares the header with the file size
            return True
    except SafetensorError:
        return False
