"""The base class of benchmarks that come as a zip archive, or as its extracted directory."""

import logging
import tempfile
import zipfile
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from components.contract import Unkeyed, UserError
from components.data.source import PublishedSource, require_split
from components.records import Example, Table
from components.utils.hashing import compute_digest

logger = logging.getLogger(__name__)


@dataclass(kw_only=True)
class ArchiveBenchmark(PublishedSource):
    """`url` is a zip archive at a fixed revision, so the URL identifies its content."""

    split_files: ClassVar[dict[str, str]]  # within the archive, below its top directory
    table_directories: ClassVar[tuple[str, ...]] = ()

    url: Unkeyed[str]
    cache: Unkeyed[Path]

    def parse_questions(self, question_file: Path, directory: Path) -> Iterable[Example]:
        raise NotImplementedError

    def list_dependencies(self, question_file: Path, directory: Path) -> list[Path]:
        """Return the other files that `parse_questions` reads."""
        return []

    def fingerprint(self) -> dict[str, object]:
        return {"download": None if self.local_path else self.url}

    def files(self, split: str) -> list[Path]:
        require_split(split, self.split_files, self.name)
        directory = self.local_path
        if directory is None:
            return []
        question_file = self._require_split_file(directory, split)
        dependencies = self.list_dependencies(question_file, directory)
        for path in dependencies:
            if not path.is_file():
                raise UserError(
                    f"{question_file} needs {path}, which is missing. Restore the file."
                )
        return [question_file, *dependencies]

    def read(self, split: str) -> Iterable[Example]:
        require_split(split, self.split_files, self.name)
        directory = self.local_path or self._download_archive()
        return self.parse_questions(self._require_split_file(directory, split), directory)

    def _find_split_file(self, directory: Path, split: str) -> Path | None:
        path = directory / self.split_files[split]
        return next((p for p in (path, directory / path.name) if p.is_file()), None)

    def _require_split_file(self, directory: Path, split: str) -> Path:
        if path := self._find_split_file(directory, split):
            return path
        available = [name for name in self.split_files if self._find_split_file(directory, name)]
        setting = f"train_split={available[0]}" if available and split == "train" else "its split"
        fix = (
            f"The splits there are {', '.join(available)}: set the data's {setting}."
            if available
            else f"Point the data's path, or paths.data, at {self.name}'s own files."
        )
        raise UserError(f"{self.name}: {directory / self.split_files[split]} is missing. {fix}")

    def _download_archive(self) -> Path:
        import pooch
        from filelock import FileLock

        directory = self.cache / "data" / f"{self.name}-{compute_digest(self.url)}"
        directory.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{directory}.lock"):
            if directory.exists():
                return directory
            logger.info("Downloading %s from %s", self.name, self.url)
            pooch.get_logger().setLevel(logging.WARNING)
            with tempfile.TemporaryDirectory(dir=directory.parent) as temporary:
                try:
                    archive = pooch.retrieve(self.url, None, "archive.zip", temporary)
                    self._extract_archive(archive, Path(temporary) / "files").rename(directory)
                except (OSError, zipfile.BadZipFile) as error:
                    raise UserError(
                        f"Could not download {self.name} from {self.url} ({type(error).__name__}). "
                        "Try again, or fetch it yourself and set data.path or paths.data."
                    ) from error
        return directory

    def _extract_archive(self, archive: str, target: Path) -> Path:
        prefixes = (*self.split_files.values(), *self.table_directories)
        with zipfile.ZipFile(archive) as zipped:
            members = [n for n in zipped.namelist() if n.partition("/")[2].startswith(prefixes)]
            zipped.extractall(target, members)
        return next(target.iterdir())


def build_padded_table(grid: list[list[str]], location: object, title: str = "") -> Table:
    """Return the table whose header is `grid[0]`. Short rows are padded with empty cells."""
    if not grid:
        raise UserError(f"{location}: the table is empty. Restore the benchmark's own file.")
    width = max(map(len, grid))
    headers, *rows = (row + [""] * (width - len(row)) for row in grid)
    return Table(headers, rows, title)
