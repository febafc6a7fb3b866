"""Runs the report stage on given predictions."""

from components.contract import Workspace
from components.formats.example_file import EXAMPLES_FILE, write_examples
from components.formats.predictions import ScoredPrediction, write_predictions
from components.records import Example, Step, Table, Trace
from components.scorers.reward import Reward
from components.stages.report import Report
from components.templates.rsat import Rsat


def run_report(directory, examples, predictions, template=None):
    """Return the report's output directory, which is created inside `directory`."""
    output_directory = directory / "report"
    output_directory.mkdir()
    write_examples(directory / EXAMPLES_FILE, examples)
    write_predictions(directory, predictions)
    workspace = Workspace(output_directory, directory)
    Report(Reward({}, {}), template or Rsat()).run(workspace, directory, {"sql": directory})
    return output_directory


def build_ledger_prediction():
    """Return a question on 5,000 rows, and a prediction whose one step cites the last 2,000."""
    rows = [[f"order{n}", "Paid" if n < 3000 else "Refunded"] for n in range(5000)]
    example = Example("q", "How many were refunded?", Table(["Order", "Status"], rows), "2000")
    step = Step("Kept the rows where Status is Refunded", [(row, 1) for row in range(3000, 5000)])
    query = "SELECT count(*) FROM t WHERE \"Status\" = 'Refunded' AND 1 < 2"
    return example, ScoredPrediction(
        example.id,
        f"SQL: {query}",
        confidence=0.75,
        trace=Trace([step], "2000", query=query),
        scores={"answer_em": 1.0},
        by_step={"grounding": [{"value": 1.0, "reason": "verified: executed"}]},
    )
