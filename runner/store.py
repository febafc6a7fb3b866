"""The stage store: each finished stage in a directory named by its key. See docs/sweeps.md."""

import json
import logging
import shutil
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from filelock import FileLock, Timeout

from components.contract import UserError, Workspace
from components.utils.files import write_json
from components.utils.stage_record import (
    CURVES_FILE,
    RECORD_FILE,
    CorruptEntryError,
    StageRecord,
    compute_file_digests,
    read_verified_record,
)

logger = logging.getLogger(__name__)

FORMAT = "v1"
NAME_FILE = "name"  # the stage's name, in an unfinished entry


class Store:
    def __init__(self, root: Path) -> None:
        if root.is_file():
            raise UserError(f"paths.store is {root}, which is a file. Set it to a directory.")
        self.root = root.resolve() / FORMAT

    def get_directory(self, key: str) -> Path:
        return self.root / "done" / key

    def get_unfinished_directory(self, key: str) -> Path:
        return self.root / "unfinished" / key

    def list_entries(self) -> list[Path]:
        paths = sorted(self.root.glob("done/*")) + sorted(self.root.glob("unfinished/*"))
        return [path for path in paths if path.is_dir()]

    def contains(self, key: str, compare_digests: bool = False) -> bool:
        """Return whether `key` has a final result whose files have their recorded sizes.

        With `compare_digests`, the contents of the files are verified too.
        """
        try:
            return read_verified_record(self.get_directory(key), compare_digests).is_final
        except CorruptEntryError:
            return False

    def mark_used(self, key: str) -> None:
        with suppress(OSError):  # the store may be read-only
            (self.get_directory(key) / RECORD_FILE).touch()

    def get_lock(self, key: str) -> FileLock:
        """The operating system releases this lock when its process dies."""
        return FileLock(self.root / "locks" / key)

    @contextmanager
    def lock_entry(self, key: str) -> Iterator[None]:
        lock = self.get_lock(key)
        try:
            lock.acquire(blocking=False)
        except Timeout:
            logger.info("Another job is running this stage; waiting for its result")
            lock.acquire()
        try:
            yield
        finally:
            lock.release()

    def get_workspace(self, key: str) -> Workspace:
        directory = self.get_unfinished_directory(key)
        return Workspace(directory / "result", directory / "scratch")

    def begin_entry(self, key: str, name: str) -> Workspace:
        """Delete any earlier result of `key`, and keep its checkpoints. Requires its lock."""
        directory = self.get_directory(key)
        if directory.is_dir():
            try:
                read_verified_record(directory)
            except CorruptEntryError as error:
                logger.warning("Recomputing %s, which is corrupt: %s", directory, error.reason)
            self.remove_entry(directory)
        workspace = self.get_workspace(key)
        shutil.rmtree(workspace.output_directory, ignore_errors=True)
        workspace.output_directory.mkdir(parents=True)
        workspace.checkpoint_directory.mkdir(exist_ok=True)
        (self.get_unfinished_directory(key) / NAME_FILE).write_text(name, encoding="utf-8")
        return workspace

    def commit_entry(self, record: StageRecord) -> None:
        """Add the file digests to `record`, and publish the result with one atomic rename."""
        unfinished = self.get_unfinished_directory(record.key)
        result = self.get_workspace(record.key).output_directory
        if (unfinished / CURVES_FILE).exists():
            shutil.copyfile(unfinished / CURVES_FILE, result / CURVES_FILE)
        (result / RECORD_FILE).unlink(missing_ok=True)  # a stage may have copied a whole input
        write_json(
            result / RECORD_FILE, asdict(replace(record, files=compute_file_digests(result)))
        )
        self.get_directory(record.key).parent.mkdir(exist_ok=True)
        result.rename(self.get_directory(record.key))
        shutil.rmtree(unfinished)

    def remove_entry(self, directory: Path) -> None:
        """Unpublish the entry with one atomic rename, then delete it. Requires its lock."""
        unfinished = self.get_unfinished_directory(directory.name)
        if directory != unfinished:
            shutil.rmtree(unfinished, ignore_errors=True)
            unfinished.parent.mkdir(exist_ok=True)
            directory.rename(unfinished)
        shutil.rmtree(unfinished)


@dataclass(frozen=True)
class Point:
    name: str
    value: float
    step: int
    time_ms: int


class MetricHistory:
    """The metrics that a stage logged. A step that is repeated after a resume is kept once."""

    def __init__(self, directory: Path) -> None:
        self._path = directory / CURVES_FILE
        self.points = []
        for line in self._path.read_text().splitlines() if self._path.exists() else ():
            with suppress(ValueError):  # SIGKILL or a full disk can truncate a line
                self.points += [Point(**point) for point in json.loads(line)]

    def append_metrics(self, metrics: Mapping[str, float], step: int) -> list[Point]:
        """Write the `metrics` that `step` does not have yet, and return them."""
        logged_names = {point.name for point in self.points if point.step == step}
        time_ms = int(time.time() * 1000)
        new_points = [
            Point(name, float(value), step, time_ms)
            for name, value in metrics.items()
            if name not in logged_names
        ]
        with self._path.open("a") as file:
            file.write("\n" + json.dumps([asdict(point) for point in new_points]))
        self.points += new_points
        return new_points
