"""Suggests a correction for a mistyped name, and makes repeated names unique."""

import difflib
from collections import Counter
from collections.abc import Iterable


def suggest_name(name: str, candidates: Iterable[object]) -> str:
    """Return a sentence with the closest match to `name` in `candidates`, or with all of them."""
    names = [str(option) for option in candidates if option != "_target_"]
    matches = difflib.get_close_matches(name, names, n=1)
    if matches:
        return f"Did you mean {matches[0]}?"
    return f"The choices are: {', '.join(names) or 'none'}."


def deduplicate_names(names: Iterable[str]) -> list[str]:
    """Return `names` with " (2)", " (3)" and so on appended to repetitions."""
    counts: Counter[str] = Counter()
    unique_names = []
    for name in names:
        counts[name] += 1
        unique_names.append(name if counts[name] == 1 else f"{name} ({counts[name]})")
    return unique_names
