"""Stable digests of values and files, and random generators seeded by a label."""

import hashlib
import json
import random
from collections.abc import Iterable
from functools import cache
from pathlib import Path

LARGE_FILE_BYTES = 64 * 1024**2


def compute_digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:20]


def compute_file_digest(path: Path) -> str:
    """Return the SHA-256 of `path`. A large file is hashed once per process unless it changes."""
    stat = path.stat()
    if stat.st_size < LARGE_FILE_BYTES:
        return _hash_file(path)
    return _hash_file_once(path.resolve(), stat.st_size, stat.st_ctime_ns)


@cache
def _hash_file_once(path: Path, size: int, ctime_ns: int) -> str:
    return _hash_file(path)


def _hash_file(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def compute_files_digest(paths: Iterable[Path]) -> str:
    """Return a digest of the contents of `paths`, independent of their names and locations."""
    return compute_digest([compute_file_digest(path) for path in paths])


def list_files(path: Path) -> list[Path]:
    return [path] if path.is_file() else sorted(p for p in path.rglob("*") if p.is_file())


def derive_seed(*label: object) -> int:
    return int(compute_digest(label)[:15], 16)


def create_rng(*label: object) -> random.Random:
    return random.Random(derive_seed(*label))
