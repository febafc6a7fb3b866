"""One progress bar style for every stage."""

import sys
from typing import Any

from tqdm import tqdm


def create_progress_bar(total: int, unit: str, initial: int = 0) -> "tqdm[Any]":
    return tqdm(
        total=total,
        initial=initial,
        unit=unit,
        leave=False,
        delay=1,
        dynamic_ncols=True,
        mininterval=0.5 if sys.stderr.isatty() else 30,  # a log file keeps every redraw
    )
