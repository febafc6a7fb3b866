"""Makes untrusted text safe to print."""

import re


def sanitize_terminal_text(text: str) -> str:
    """Replace the control characters in `text`, except tab and newline, with U+FFFD."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]", "\ufffd", text)
