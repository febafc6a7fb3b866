import io

import pytest
import torch
from rich.console import Console
from transformers import AutoModelForCausalLM

from components.contract import UserError
from components.generators.local import LocalModel
from components.generators.server import Server
from components.grounding.scorer import Grounding
from components.models.nli import NliModel
from components.records import Table
from components.templates.craft import TAGS, Craft
from components.templates.rsat import Rsat
from components.templates.sql import Sql
from footnote import Answerer
from footnote.display import print_answer
from footnote.templates import AutoTemplate
from tests.support.fake_generator import FakeGenerator
from tests.support.server import make_chat_reply, run_mock_server

CSV_TEXT = "\ufeffStaff list;;\r\n\r\nName;Code;Rate\r\n[bold]Ana;007;1,5\r\n;;\r\nBen;NA;2\r\n"
QUESTION = """Who's "007", and is ${oc.env:HOME} [x] \\ theirs?"""
LEDGER = Table(
    ["Order", "Status", "Amount"],
    [[f"A{n}", "Refunded" if n % 4 == 0 else "Paid", f"${n}.50"] for n in range(200)],
)
REFUNDS = "select sum(Amount) from t where Status = 'Refunded'"


def ask_with_queries(question, *queries):
    """The first of `queries` is the greedy reply, and the others are the samples."""
    model = FakeGenerator(
        lambda r, index: f"SQL: {queries[(r.samples > 1) * (index + 1) % len(queries)]}"
    )
    return Answerer(model, Sql()).ask(LEDGER, question)


def render_answer(answer):
    console = Console(file=io.StringIO(), width=120)
    print_answer(answer, console)
    return console.file.getvalue()


def test_sql_answer_shows_steps_query_confidence_and_summarized_cells():
    answer = ask_with_queries("What is the total amount of refunded orders?", REFUNDS)
    assert (answer.answer, answer.query, answer.confidence) == ("4925", REFUNDS, 1)
    assert answer.steps[1].cited[196, 2] == "$196.50"
    text = render_answer(answer)
    assert "1. Kept the 50 rows where Status is Refunded." in text and f"Query: {REFUNDS}" in text
    assert "and 42 more cited rows" in text and "Answer: 4925 (confidence 100%)" in text


@pytest.mark.parametrize(
    "question, queries, reason",
    [
        ("What is the amount of A999?", ["select Amount from t where 0"], "result is empty"),
        ("Total amount in Atlantis?", ["select sum(Amount) from t"], "matches 'Atlantis'"),
        ("Average amount?", ["select sum(Amount) from t"], "answers to 'average'"),
        ("Who is the CEO?", ["select Status from t limit 1"], "no word of the question"),
        ("What amount?", [f"select Amount from t limit {n + 1}" for n in range(4)], "disagree"),
    ],
)
def test_sql_answer_is_refused(question, queries, reason):
    answer = ask_with_queries(question, *queries)
    assert answer.answer == "" and reason in answer.reason
    assert "Cannot answer: " in render_answer(answer)


def test_aggregate_over_a_truncated_table_is_refused_without_generating():
    model = FakeGenerator(lambda *_: '{"reasoning_steps": [], "answer": "$7.50"}')
    answerer = Answerer(model, Rsat(max_prompt_tokens=200))
    total, lookup = answerer.ask_all(LEDGER, ["How many were refunded?", "How much was A7?"])
    assert total.answer == "" and "of 200 rows fit the prompt" in total.reason
    assert lookup.answer == "$7.50" and sum(map(len, model.calls)) == 1


def test_served_replies_are_not_cached(tmp_path):
    with run_mock_server(lambda _: make_chat_reply(f"SQL: {REFUNDS}")) as (url, _):
        answerer = Answerer(Server(name="m", url=url, cache=tmp_path), Sql())
        assert answerer.ask(LEDGER, "Total amount refunded?").answer == "4925"
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "template", [Rsat(), Rsat(label_cells=True), Craft(tags=["reason", "answer"]), Sql()]
)
def test_auto_template_restores_the_trained_format(template):
    assert AutoTemplate().create_template(template.format_name) == template


def test_ask_all_rejects_a_single_string():
    with pytest.raises(UserError, match="a list of questions"):
        Answerer(FakeGenerator(str)).ask_all(LEDGER, "Who won?")


@pytest.mark.slow
@pytest.mark.parametrize(
    "template", [Rsat(max_prompt_tokens=260), Craft(tags=list(TAGS), max_prompt_tokens=400)]
)
def test_random_weights_parse_and_cite_only_visible_rows(policies, tiny_nli, template):
    table = Table(["Team", "Wins"], [[f"T{n}", str(n)] for n in range(99)])
    model = LocalModel(name=policies["llama"], device="cpu")
    answerer = Answerer(model, template, Grounding(NliModel(name=tiny_nli, device="cpu")))
    for answer in answerer.ask_all(table, ["Which team is listed?", "Wins of T50?"]):
        assert answer.answer and answer.steps and len(answer.visible_indices) < 99
        assert "not shown" not in answer.reason


def test_ask_without_a_trained_model_is_an_error(empty_project):
    (empty_project.directory / "t.csv").write_text("Team,Wins\nAjax,3\n")
    assert "no trained model" in empty_project.run_expecting_error(
        "+exp=ask", "table=t.csv", "question=Who?"
    )


@pytest.mark.slow
def test_ask_uses_the_latest_trained_model(stored_project, capsys):
    project = stored_project
    (project.directory / "staff, 2024.csv").write_bytes(CSV_TEXT.encode())
    ask = ["+exp=ask", "table=staff, 2024.csv", "nli.name=${oc.env:TINY_NLI}"]
    (trained,) = project.list_stored("train_grpo")
    (trained / "stage.json").touch()
    capsys.readouterr()
    project.run(*ask, f"question={QUESTION}", "template.max_prompt_tokens=2000")
    output = capsys.readouterr().out
    for text in (QUESTION, trained.name, "after train_grpo of 'tiny'", "[bold]Ana", "1,5", "NA"):
        assert text in output
    project.monkeypatch.setattr("sys.stdin", io.StringIO("Who?\n\nWhich code?\n"))
    project.run(*ask, f"trained={project.list_stored('train_sft')[0].name}")
    assert capsys.readouterr().out.count("\nAnswer: ") == 2
    assert "only for: rsat" in project.run_expecting_error(*ask, "question=Who?", "template=v4")
    assert "is a directory" in project.run_expecting_error(
        "+exp=ask", "table=store", "question=Who?"
    )


@pytest.mark.slow
def test_export_merges_adapters_and_records_the_format(stored_project):
    stored_project.run("+exp=export", "to=my model")
    directory, model = stored_project.directory / "my model", Answerer.trained().model
    token_ids = torch.tensor([[0, 50, 60]])
    logits = AutoModelForCausalLM.from_pretrained(directory)(token_ids).logits
    torch.testing.assert_close(logits, model.load_causal_lm(for_training=False)(token_ids).logits)
    assert not torch.allclose(
        logits, AutoModelForCausalLM.from_pretrained(model.name)(token_ids).logits
    )
    with pytest.raises(UserError, match="trained on the format 'rsat'"):
        Answerer.pretrained(directory, Sql())
    assert "is not empty" in stored_project.run_expecting_error("+exp=export", "to=my model")


def test_ask_accepts_weights_copied_out_of_a_store(empty_project, capsys):
    (empty_project.directory / "copy" / "adapters" / "1-sft").mkdir(parents=True)
    (empty_project.directory / "t.csv").write_text("Team,Wins\nAjax,3\n")
    model = ["model=smollm2_135m", "+model.trained=copy"]
    empty_project.run("+exp=ask", "table=t.csv", *model, "dry_run=true")
    assert "as trained in copy" in capsys.readouterr().out
