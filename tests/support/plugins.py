"""Components that tests add in the same way as a user would."""

import logging
import os
import signal
import time
import zlib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from components.contract import SUMMARY_FILE, Stage, Unkeyed, UserError
from components.records import Step, Trace
from components.scorers.scorer import Score, Scorer
from components.templates.craft import Craft


@dataclass
class Checksum(Scorer):
    """Differs between any two outputs, so that a random model has nonzero advantages."""

    reads_unparsed = True

    def __call__(self, outputs):
        return [Score(zlib.crc32(parsed.output.encode()) / 2**32) for parsed in outputs]


class AnythingGoes(Craft):
    """Parses any text as a trace, so that a random model's outputs reach the judge."""

    def parse(self, output):
        return Trace([Step(output.encode().hex(), [1])], "x", ["plan"], [1])


@dataclass
class EchoStage(Stage):
    """Logs a curve and writes `text` as its summary, without any model. See `+exp=echo`."""

    text: str
    failure_mode: str
    path: Path | None = None  # if set, the summary is this file's content
    options: Unkeyed[dict[str, Any]] = field(default_factory=dict)

    def run(self, workspace):
        logging.getLogger("components.echo").info("Options: %s. Text: %s", self.options, self.text)
        for step in (1, 2, 3):
            workspace.log({"loss": 1 / step}, step)
        match self.failure_mode:
            case "raise":
                raise RuntimeError("this stage is broken")
            case "reject":
                raise UserError(f"Rejected {self.options} and {self.text}")
            case "SIGKILL" | "SIGTERM":
                os.kill(os.getpid(), getattr(signal, self.failure_mode))
            case "hang":
                Path("hanging").write_text(str(os.getpid()))
                time.sleep(120)
        summary = self.path.read_text() if self.path else self.text
        (workspace.output_directory / SUMMARY_FILE).write_text(summary)
        return {"length": len(summary)}
