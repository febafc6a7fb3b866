"""A changed stage key makes users recompute that stage, so the keys of experiments are pinned.

If a change is meant to alter results, raise the component's `version`, describe the upgrade in
CHANGELOG.md, and rewrite the pins with `python -m tests.compatibility.test_stage_keys`.
"""

import json
from pathlib import Path
from unittest import mock

import pytest

from tests.support.project import ROOT, make_job

PINS_PATH = Path(__file__).with_name("stage_keys.json")
EXPERIMENTS = sorted(path.stem for path in (ROOT / "conf" / "exp").glob("*.yaml"))


def compute_stage_keys(experiment):
    """Return the keys on a machine with no GPU and an empty model cache."""
    with (
        mock.patch("huggingface_hub.try_to_load_from_cache", return_value=None),
        mock.patch("components.models.causal_lm._has_bf16_gpu", return_value=False),
    ):
        job = make_job(f"exp={experiment}", "dry_run=true")
    return {task.name: task.key for task in job.tasks}


@pytest.mark.parametrize("experiment", EXPERIMENTS)
def test_stage_keys_match_the_pins(experiment):
    assert compute_stage_keys(experiment) == json.loads(PINS_PATH.read_text())[experiment]


if __name__ == "__main__":
    pins = {experiment: compute_stage_keys(experiment) for experiment in EXPERIMENTS}
    PINS_PATH.write_text(json.dumps(pins, indent=1) + "\n")
