"""A checkpoint on the Hugging Face hub or in a local directory: its revision, and loading it."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from components.contract import Unkeyed, UserError
from components.utils.files import read_json
from components.utils.hashing import LARGE_FILE_BYTES, compute_digest, compute_file_digest

CONFIG_FILE = "config.json"
TOKENIZER_FILES = ("tokenizer.json", "tokenizer_config.json", "chat_template.jinja")


def is_weights_file(name: str) -> bool:
    return bool(re.fullmatch(r"model.*\.safetensors|pytorch_model.*\.bin", name))


@dataclass(kw_only=True)
class Pretrained:
    """Without `revision`, the revision in the local hub cache is used, so results stay stable."""

    name: Unkeyed[str]
    revision: Unkeyed[str | None] = None
    device: Unkeyed[str] = "auto"

    def __post_init__(self) -> None:
        if not re.fullmatch(r"auto|(cpu|cuda|mps|xpu)(:\d+)?", self.device):
            raise UserError(f"device is '{self.device}'. Use auto, cpu, cuda, cuda:N, mps or xpu.")
        self._commit: str | None = None  # for a local directory, a digest of its files
        self._directory: Path | None = None  # the local directory, or the hub cache's snapshot
        if self.name.startswith(("/", ".", "~")) or Path(self.name).is_dir():
            directory = Path(self.name).expanduser()
            if not (directory / CONFIG_FILE).is_file():
                raise UserError(
                    f"{directory} has no {CONFIG_FILE}. Set `name` to a model directory or hub id."
                )
            self.name, self._directory = str(directory), directory
            self._commit = _compute_directory_digest(directory)

    def resolve_revision(self) -> str | None:
        """Return the exact revision, or None if that needs a network request."""
        if self._commit is None:
            from huggingface_hub import try_to_load_from_cache

            try:
                path = try_to_load_from_cache(self.name, CONFIG_FILE, revision=self.revision)
            except ValueError as error:
                raise UserError(f"'{self.name}' is not a directory or hub id: {error}") from None
            if isinstance(path, str):
                self._use_snapshot(Path(path).parent)
        return self._commit

    def pin(self) -> bool:
        """Resolve the revision, on the hub if necessary. Return whether it was unknown before."""
        if self.resolve_revision() is not None:
            return False
        from huggingface_hub import hf_hub_download

        try:
            path = hf_hub_download(self.name, CONFIG_FILE, revision=self.revision)
        except OSError as error:
            raise self._build_load_error(error) from error
        self._use_snapshot(Path(path).parent)
        return True

    def _use_snapshot(self, directory: Path) -> None:
        self._directory, self._commit = directory, directory.name

    def fingerprint(self) -> dict[str, object]:
        return {"revision": self.resolve_revision() or f"{self.name}, not downloaded"}

    def read_model_type(self) -> str | None:
        """Return `model_type` from config.json, or None if that is not downloaded yet."""
        self.resolve_revision()
        if self._directory is None:
            return None
        return read_json(self._directory / CONFIG_FILE).get("model_type")

    def compute_file_digests(self) -> dict[str, str]:
        """Return a digest of the config, tokenizer and weights files on disk, by file name."""
        self.pin()
        assert self._directory is not None
        names = sorted(path.name for path in self._directory.iterdir())
        names.sort(key=is_weights_file)  # `has_files` compares the small files first
        return {
            name: _compute_short_digest(self._directory / name)
            for name in names
            if name in (CONFIG_FILE, *TOKENIZER_FILES) or is_weights_file(name)
        }

    def has_files(self, digests: Mapping[str, str]) -> bool:
        """Return whether the checkpoint has the files in `digests`, downloading them if needed."""
        from transformers.utils import cached_file

        try:
            return all(
                _compute_short_digest(Path(cached_file(self.name, name, revision=self._commit)))
                == digest
                for name, digest in digests.items()
            )
        except OSError:
            return False

    def resolve_device(self) -> Any:
        import torch

        accelerator = torch.accelerator.current_accelerator(check_available=True)
        if self.device != "auto":
            device = torch.device(self.device)
            if device.type not in ("cpu", accelerator and accelerator.type):
                raise UserError(f"This machine has no {device.type} device. Use device=auto.")
            return device
        if accelerator is None:
            return torch.device("cpu")
        return torch.device(accelerator.type, torch.accelerator.current_device_index())

    def load_pretrained(
        self, auto_class: Any, directory: Path | None = None, **options: Any
    ) -> Any:
        """Call `auto_class.from_pretrained` on the checkpoint, or on a `directory` of weights."""
        from safetensors import SafetensorError

        self.pin()
        source = str(directory or self.name)
        revision = None if Path(source).is_dir() else self._commit
        try:
            return auto_class.from_pretrained(source, revision=revision, **options)
        except SafetensorError as error:
            raise UserError(
                f"A weights file of {source} is corrupt ({error}). Download or copy it again."
            ) from None
        except (OSError, ValueError) as error:
            assert self._directory is not None
            for path in sorted((directory or self._directory).glob("*.json")):
                read_json(path)  # names an invalid file, which transformers does not
            if isinstance(error, OSError) and not Path(source).is_dir():
                raise self._build_load_error(error) from error
            reason = str(error).strip().partition("\n")[0]
            raise UserError(f"Could not load {source}: {reason}") from error

    def load_tokenizer(self, **options: Any) -> Any:
        from transformers import AutoTokenizer

        return self.load_pretrained(AutoTokenizer, **options)

    def load_model(self, auto_class: Any, for_training: bool = False, **options: Any) -> Any:
        # FSDP moves each shard itself, and the whole model may not fit on one device.
        is_sharded = for_training and os.environ.get("ACCELERATE_USE_FSDP") == "true"
        device = "cpu" if is_sharded else self.resolve_device()
        return self.load_pretrained(auto_class, **options).to(device).eval()

    def _build_load_error(self, error: Exception) -> UserError:
        return UserError(
            f"Could not load {self.name} ({str(error).strip().splitlines()[0]}) Check the name "
            "and your connection. For a gated model such as Llama, accept its licence on "
            "huggingface.co and run `hf auth login`."
        )


def _compute_short_digest(path: Path) -> str:
    return compute_file_digest(path)[:20]  # MLflow limits the length of the tag that lists them


def _compute_directory_digest(directory: Path) -> str:
    """Large files count by size and modification time, because a dry run cannot hash them."""
    stats = {path: path.stat() for path in directory.iterdir() if path.is_file()}
    return compute_digest(
        {
            path.name: compute_file_digest(path)
            if stat.st_size < LARGE_FILE_BYTES
            else [stat.st_size, stat.st_mtime_ns]
            for path, stat in stats.items()
        }
    )
