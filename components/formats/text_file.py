"""Decodes a user's text file by its byte-order mark, then as UTF-8, then as Windows-1252."""

import codecs
import logging
import re
import unicodedata
from pathlib import Path

from components.contract import UserError

logger = logging.getLogger(__name__)

DEFAULT_CODE_PAGE = "cp1252"
ALTERNATING_NULS = re.compile(r"(?:[^\0]\0){3}")  # UTF-16 without a byte-order mark
ENCODING_FIX = "set encoding to the file's code page (such as cp1251, shift_jis or utf-16-le)"


def decode_file(path: Path, encoding: str | None = None) -> str:
    """Return the text of `path` in NFC, with LF line endings. `encoding` replaces Windows-1252."""
    from bs4.dammit import UnicodeDammit

    try:
        fallback = codecs.lookup(encoding or DEFAULT_CODE_PAGE).name
    except LookupError:
        raise UserError(f"{path}: unknown encoding={encoding!r}; {ENCODING_FIX}.") from None
    candidates = [fallback] if fallback.startswith("utf") else ["utf-8", fallback]
    decoded = UnicodeDammit(path.read_bytes(), user_encodings=candidates)
    text, actual = decoded.unicode_markup or "", decoded.original_encoding
    is_expected = actual in (*candidates, decoded.detector.sniffed_encoding)
    is_utf_16 = "\0" in text and ALTERNATING_NULS.search(text)
    if text and (not is_expected or decoded.contains_replacement_characters or is_utf_16):
        raise UserError(
            f"{path}: not text in {' or '.join(candidates)}. Save it as UTF-8, or {ENCODING_FIX}."
        )
    if actual == fallback and not encoding:
        logger.warning(
            "%s is not UTF-8, and was read as Windows-1252. If its letters look wrong, %s.",
            path,
            ENCODING_FIX,
        )
    return (
        unicodedata.normalize("NFC", text)
        .replace("\0", "")
        .replace("\r\n", "\n")
        .replace("\r", "\n")
    )
