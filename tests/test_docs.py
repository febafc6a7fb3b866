"""The manual's commands and links still fit the product."""

import re
import shlex

import pytest

from tests.support.project import ROOT, SHARED, needs_shared, write_jsonl

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
# They need a trained model or files of their own, and their own tests run them.
TESTED_ELSEWHERE = re.compile(r"exp=(ask|export|compare)|prune_key|my_conf")
PLACEHOLDERS = {
    "DIR": str(SHARED / "data"),
    "URL": "http://127.0.0.1:8000/v1",
    "DIRECTORY": "trained",
    "VERIFIER_DIRECTORY": "trained",
}


def list_commands():
    text = "\n".join(page.read_text() for page in PAGES).replace("\\\n", "")
    for command in dict.fromkeys(re.findall(r"python -m runner ([-+][^`#\n]*[^`#\s])", text)):
        if not TESTED_ELSEWHERE.search(command):
            uses_shared_data = re.search(r"=DIR\b", command)
            yield pytest.param(command, marks=[needs_shared] if uses_shared_data else [])


@pytest.mark.slow
@pytest.mark.parametrize("command", list(list_commands()))
def test_documented_command_passes_a_dry_run(empty_project, capsys, command):
    (empty_project.directory / "trained" / "adapters").mkdir(parents=True)
    (empty_project.directory / "my_tables").mkdir()
    (empty_project.directory / "my_tables" / "a.csv").write_text("Town,People\nAyr,46\nEly,20\n")
    line = {"id": "q", "question": "Where?", "table": "my_tables/a.csv", "answer": "Ayr"}
    write_jsonl(empty_project.directory / "questions.jsonl", [line])
    write_jsonl(empty_project.directory / "outputs.jsonl", [{"id": "q", "output": ""}])
    substituted = re.sub(
        r"(?<==)[A-Z_]+\b", lambda name: PLACEHOLDERS.get(name[0], name[0]), command
    )
    *overrides, last = shlex.split(substituted.replace("--cfg job", "--cfg=job"))
    try:
        empty_project.run(*overrides, "dry_run=true", last)
    except SystemExit as exit_error:  # a sweep always exits
        assert not exit_error.code
    assert capsys.readouterr().out


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_link_targets_exist(page):
    for path, anchor in re.findall(r"\]\((?!http)([^#)]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings]
