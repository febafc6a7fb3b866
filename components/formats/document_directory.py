"""Reads text files as documents, split into passages that are short enough to cite."""

import logging
import re
from collections.abc import Iterator
from pathlib import Path

from components.contract import UserError
from components.formats.text_file import decode_file
from components.records import Document, Documents
from components.text.sentences import split_sentences
from components.utils.hashing import list_files

logger = logging.getLogger(__name__)

SUFFIXES = (".txt", ".md", ".rst")
MAX_BYTES = 20 * 1024**2
MAX_PASSAGE_WORDS = 120


def read_documents(path: Path, encoding: str | None = None) -> Documents:
    """Return the passages of the file or directory `path`. `encoding` is as in `decode_file`."""
    root = path if path.is_dir() else path.parent
    files = [f for f in list_files(path) if not any(p[0] == "." for p in f.relative_to(root).parts)]
    text_files = [file for file in files if file.suffix.lower() in SUFFIXES]
    if text_files and (others := sorted(set(files) - set(text_files))):
        logger.warning("Left out %d files that are not text, such as %s", len(others), others[0])
    if sum(file.stat().st_size for file in text_files) > MAX_BYTES:
        raise UserError(
            f"{path} is over the limit of {MAX_BYTES // 1024**2} MB. Name a part of it."
        )
    documents = [
        Document(str(file.relative_to(root).with_suffix("")), passage)
        for file in text_files
        for passage in _split_passages(decode_file(file, encoding))
    ]
    if not documents:
        raise UserError(f"{path}: no text there. Name a directory of {', '.join(SUFFIXES)} files.")
    return Documents(documents)


def _split_passages(text: str) -> Iterator[str]:
    passage: list[str] = []
    for paragraph in re.split(r"\n\s*\n", text):
        for sentence in split_sentences(" ".join(paragraph.split())):
            words = sentence.split()
            for start in range(0, len(words), MAX_PASSAGE_WORDS):
                chunk = words[start : start + MAX_PASSAGE_WORDS]
                if len(passage) + len(chunk) > MAX_PASSAGE_WORDS:
                    yield " ".join(passage)
                    passage = []
                passage += chunk
    if passage:
        yield " ".join(passage)
