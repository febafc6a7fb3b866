import re

import pytest

from tests.support.fork import run_forked
from tests.support.project import ROOT, read_jsonl

TINY_OVERRIDES = [
    "model.name=${oc.env:TINY_POLICY}",
    "nli.name=${oc.env:TINY_NLI}",
    "data.limit=2",
    "methods=[rsat]",
    "sft.max_steps=1",
    "grpo.max_steps=1",
    "grpo.max_new_tokens=4",
    "decoding.max_new_tokens=4",
]


@pytest.mark.slow
def test_documented_reward_source_and_template_run(project):
    page = (ROOT / "docs" / "extending.md").read_text()
    files = re.findall(r"`(\S+\.(?:py|yaml))`\n\n```\w+\n(.*?)```", page, re.DOTALL)
    assert len(files) >= 6
    for name, text in files:
        (project.directory / name).parent.mkdir(parents=True, exist_ok=True)
        (project.directory / name).write_text(text)
    project.copy_database()
    command = re.search(r"python -m runner (.*)", page)[1].split()
    console_path = project.directory / "console.log"
    exit_code = run_forked([*command, *TINY_OVERRIDES], project.directory, console_path)
    assert exit_code == 0, console_path.read_text()
    prediction, _ = read_jsonl(project.find_last_output() / "predictions.jsonl")
    assert prediction["id"].startswith("plot-") and "brevity" in prediction["scores"]
    assert "terse.Terse" in (project.find_last_output() / "config.yaml").read_text()
