"""The base class of benchmarks that are records, in the authors' files or on the hub."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, ClassVar

from components.contract import Unkeyed, UserError
from components.data.source import DataRole, PublishedSource, require_split
from components.data.splits import split_by_evidence
from components.records import Example
from components.utils.files import read_json, read_jsonl

Record = dict[str, Any]
NO_SPLIT = "none"
TEST_FRACTION = 0.2  # of a single file


@dataclass(kw_only=True)
class HubBenchmark(PublishedSource):
    """Without a `revision`, the one in the hub's local cache is used, so results stay stable."""

    hub_splits: ClassVar[dict[str, str]]  # the hub's name for each of our splits
    author_files: ClassVar[dict[str, str]]  # a glob pattern, by the hub's name for the split
    hub_files: ClassVar[dict[str, str] | None] = None  # if only some of its files can be loaded

    repository: Unkeyed[str]
    subset: Unkeyed[str | None] = None
    revision: Unkeyed[str | None] = None

    def __post_init__(self) -> None:
        self._commit: str | None = None

    def parse_record(self, record: Record) -> Example | None:
        """Return None for a record that is out of scope."""
        raise NotImplementedError

    def fingerprint(self) -> dict[str, object]:
        if self._is_single_file:
            return {"download": None, "split_by": "shared_rows"}
        if not self._is_on_hub:
            return {"download": None if self.local_path else [Path(self.repository), self.subset]}
        with suppress(OSError, ValueError):
            self._commit = self._commit or self._resolve_commit(local_files_only=True)
        return {"download": [self.repository, self.subset, self._commit or "not downloaded"]}

    def pin(self) -> bool:
        """Resolve `revision` to a commit. Return whether the commit was unknown before."""
        self.fingerprint()
        if self._commit or not self._is_on_hub:
            return False
        try:
            self._commit = self._resolve_commit(local_files_only=False)
        except (OSError, ValueError) as error:
            raise self._build_download_error(error) from error
        return True

    def get_default_split(self, role: DataRole) -> str:
        if self._is_single_file:
            return "all" if role == "whole" else role
        # Selecting a checkpoint on the development set would select it on the test set.
        return NO_SPLIT if role == "validation" else super().get_default_split(role)

    def files(self, split: str) -> list[Path]:
        if self.path and self._is_single_file:
            return [self.path]
        if split == NO_SPLIT:
            return []
        require_split(split, self.hub_splits, self.name)
        if (root := self.local_path) is None:
            return []
        author_file = root / self.author_files[self.hub_splits[split]]
        shards = (
            sorted((root / directory).glob(f"{self.hub_splits[split]}*.{suffix}"))
            for directory in (self.subset or "", "data", "")
            for suffix in ("parquet", "jsonl")
        )
        if paths := sorted(root.glob(author_file.name)) or next(filter(None, shards), []):
            return paths
        raise UserError(
            f"{self.name}: {author_file} is missing. Point the data's path, or paths.data, at "
            f"{self.name}'s own files or the hub's."
        )

    def read(self, split: str) -> Iterable[Example]:
        examples: list[Example] = []
        for location, record in self._read_records(split):
            try:
                examples += filter(None, [self.parse_record(record)])
            except (LookupError, TypeError, ValueError) as error:
                raise UserError(
                    f"{location}: not a record of {self.name} ({error!r}). Use its own file."
                ) from None
        examples = _deduplicate_ids(examples)
        if self._is_single_file:
            return split_by_evidence(examples, split, TEST_FRACTION, self.seed, self.name)
        return examples

    @property
    def _is_single_file(self) -> bool:
        return self.path is not None and self.path.is_file()

    @property
    def _is_on_hub(self) -> bool:
        return self.local_path is None and not Path(self.repository).is_dir()

    def _resolve_commit(self, local_files_only: bool) -> str:
        from huggingface_hub import snapshot_download

        snapshot = snapshot_download(
            self.repository,
            repo_type="dataset",
            revision=self.revision,
            allow_patterns=["README.md", ".gitattributes"],
            local_files_only=local_files_only,
        )
        return Path(snapshot).name

    def _read_records(self, split: str) -> Iterator[tuple[str, Record]]:
        if self.local_path is None and split != NO_SPLIT:
            yield from _add_locations(self.repository, self._download_split(split))
        for path in self.files(split):
            if path.suffix == ".parquet":
                import pyarrow.parquet

                yield from _add_locations(path, pyarrow.parquet.read_table(path).to_pylist())
            elif path.suffix == ".jsonl":
                yield from read_jsonl(path)
            else:
                yield from _add_locations(path, read_json(path))

    def _download_split(self, split: str) -> Iterable[Record]:
        from datasets import load_dataset
        from datasets.exceptions import DatasetsError

        self.pin()
        try:
            return load_dataset(
                self.repository,
                self.subset,
                data_files=self.hub_files,
                split=self.hub_splits[split],
                revision=self._commit,
            )
        except (DatasetsError, OSError, ValueError) as error:
            raise self._build_download_error(error) from error

    def _build_download_error(self, error: Exception) -> UserError:
        return UserError(
            f"Could not download {self.name} from {self.repository} ({type(error).__name__}). "
            "Try again, or fetch it yourself and set data.path or paths.data."
        )


def _add_locations(origin: object, records: Iterable[Record]) -> Iterator[tuple[str, Record]]:
    return ((f"{origin}, record {number}", record) for number, record in enumerate(records, 1))


def _deduplicate_ids(examples: list[Example]) -> list[Example]:
    """Add a suffix to each repeated id, since some benchmarks give one id to two questions."""
    id_counts: Counter[str] = Counter()
    renamed = []
    for example in examples:
        id_counts[example.id] += 1
        count = id_counts[example.id]
        renamed.append(replace(example, id=f"{example.id}-{count}") if count > 1 else example)
    return renamed
