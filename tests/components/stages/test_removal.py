from dataclasses import replace

from components.contract import Workspace
from components.formats.example_file import EXAMPLES_FILE, write_examples
from components.generators.generator import SamplingParams
from components.records import Step, Trace
from components.stages.removal import Removal, read_audit_scores
from components.templates.rsat import Rsat
from tests.support.fake_generator import FakeGenerator
from tests.support.project import write_jsonl


def format_output(answer, cells):
    return Rsat().target(Trace([Step("So.", cells)], answer))


def test_removal_gap_requires_answer_to_depend_on_citations(tmp_path, example):
    all_cells = [(row, column) for row in range(3) for column in range(3)]
    cited = {"used": [(1, 2)], "unused": [(0, 0)], "all": all_cells, "none": []}
    write_examples(tmp_path / EXAMPLES_FILE, [replace(example, id=id) for id in cited])
    write_jsonl(
        tmp_path / "outputs.jsonl",
        [{"id": id, "output": format_output("Lima", c)} for id, c in cited.items()],
    )
    model = FakeGenerator(
        lambda r, _: format_output("Lima" if "Lima" in r.messages[-1]["content"] else "?", [])
    )
    metrics = Removal(model, Rsat(), SamplingParams(9)).run(
        Workspace(tmp_path, tmp_path), tmp_path, tmp_path
    )
    audits = {
        id: {name: score.value for name, score in scores.items()}
        for id, scores in read_audit_scores(tmp_path).items()
    }
    assert metrics == {"tested": 2, "skipped": 2}
    assert audits["used"] == {"removal_cited": 1, "removal_control": 0, "removal_gap": 1}
    assert audits["unused"]["removal_cited"] == 0
