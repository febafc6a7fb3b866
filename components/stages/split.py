"""Takes one side of a split of examples, such as the reviews that SFT does not train on."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

from annotated_types import Interval

from components.contract import Metrics, Stage, Workspace
from components.formats.example_file import EXAMPLES_FILE, read_stored_examples, write_examples


@dataclass
class Split(Stage):
    """Whole tables go to one side, in order of first appearance."""

    version = 1

    share: Annotated[float, Interval(gt=0, lt=1)]  # the first side's fraction of the tables
    side: Literal["first", "second"]

    def run(self, workspace: Workspace, examples: Path) -> Metrics:
        loaded = read_stored_examples(examples)
        evidence_ids = list(dict.fromkeys(example.evidence_id for example in loaded))
        first_ids = set(evidence_ids[: round(self.share * len(evidence_ids))])
        kept = [e for e in loaded if (e.evidence_id in first_ids) == (self.side == "first")]
        write_examples(workspace.output_directory / EXAMPLES_FILE, kept)
        return {"examples": len(kept)}
