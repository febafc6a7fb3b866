"""`+exp=store`: lists the stage store, and prunes it."""

import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import Timeout
from tabulate import tabulate

from components.contract import NonNegativeFloat, UserError
from components.utils.hashing import list_files
from components.utils.stage_record import CorruptEntryError, read_verified_record
from components.utils.terminal import sanitize_terminal_text
from runner.store import NAME_FILE, Store

SECONDS_PER_DAY = 86400
RUNNING_ERROR = "A stage is running, and may need an entry that would be pruned. Wait for it."


@dataclass
class EntryRow:
    directory: Path
    state: str  # done, unfinished, running, corrupt, removed or "would be removed"
    stage: str = ""
    model: str = ""
    run_name: str = ""
    size_bytes: int = 0
    days_unused: float = 0
    corruption: str = ""

    def format_columns(self) -> dict[str, str]:
        return {
            "key": self.directory.name,
            "stage": self.stage,
            "model": self.model,
            "MB": f"{self.size_bytes / 1e6:.1f}",
            "days unused": f"{self.days_unused:.1f}",
            "state": self.state,
            "trained by": self.run_name,
        }


@dataclass
class StoreCommand:
    """Without `prune_days` or `prune_key`, it only lists the entries."""

    prune_days: NonNegativeFloat | None = None  # remove the entries unused for this many days
    prune_key: str | None = None

    def run(self, store: Store, dry_run: bool) -> None:
        rows = [_read_entry(store, directory) for directory in store.list_entries()]
        if self.prune_key and all(row.directory.name != self.prune_key for row in rows):
            raise UserError(f"The store has no key {self.prune_key}. List them with +exp=store.")
        is_pruning = not dry_run and (self.prune_key or self.prune_days is not None)
        if is_pruning and any(row.state == "running" for row in rows):
            raise UserError(RUNNING_ERROR)
        for row in filter(self._is_selected, rows):
            row.state = "would be removed" if dry_run else "removed"
            if not dry_run:
                _remove_entry(store, row.directory)
        rows.sort(key=lambda row: row.days_unused)
        lines = [
            tabulate([row.format_columns() for row in rows], "keys", disable_numparse=True),
            f"\n{len(rows)} entries in {store.root}",
            *(row.corruption for row in rows if row.state == "corrupt"),
        ]
        print(sanitize_terminal_text("\n".join(lines)))

    def _is_selected(self, row: EntryRow) -> bool:
        is_expired = self.prune_days is not None and row.days_unused >= self.prune_days
        return row.state != "running" and (is_expired or row.directory.name == self.prune_key)


def _read_entry(store: Store, directory: Path) -> EntryRow:
    if _is_locked(store, directory.name):
        return EntryRow(directory, "running")
    row = EntryRow(directory, directory.parent.name)
    with suppress(FileNotFoundError):  # a job has started on this entry since the lock was tested
        stats = [path.stat() for path in list_files(directory)]
        row.size_bytes = sum(stat.st_size for stat in stats)
        last_use = max((stat.st_mtime for stat in stats), default=directory.stat().st_mtime)
        row.days_unused = max(0, time.time() - last_use) / SECONDS_PER_DAY
        if row.state == "unfinished":
            row.stage = (directory / NAME_FILE).read_text(encoding="utf-8")
    if row.state == "done":
        try:
            record = read_verified_record(directory, compare_digests=False)
        except CorruptEntryError as error:
            row.state, row.corruption = "corrupt", str(error)
        else:
            row.stage = record.name
            row.model, row.run_name = record.facts.get("model", ""), record.facts.get("run", "")
    return row


def _is_locked(store: Store, key: str) -> bool:
    try:
        with store.get_lock(key).acquire(blocking=False):
            return False
    except Timeout:
        return True
    except OSError:  # the store is read-only
        return False


def _remove_entry(store: Store, directory: Path) -> None:
    try:
        with store.get_lock(directory.name).acquire(blocking=False):
            if directory.exists():  # removing a finished entry also removes its unfinished one
                store.remove_entry(directory)
    except Timeout:
        raise UserError(RUNNING_ERROR) from None
