"""The entry point: `python -m runner`."""

import os
import sys
from pathlib import Path

# The working directory goes last in sys.path: its modules stay importable, but a `components` or
# `sweeps` directory in it cannot shadow Footnote's packages.
if not Path(__file__).parent.parent.samefile(os.getcwd()):
    sys.path[:] = [*(path for path in sys.path if path not in ("", os.getcwd())), os.getcwd()]

from runner.cli import main  # noqa: E402

if __name__ == "__main__":
    main()
