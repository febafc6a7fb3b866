import json
import re
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from components.contract import Workspace
from components.formats.example_file import EXAMPLES_FILE, read_stored_examples, write_examples
from components.generators.generator import SamplingParams
from components.records import Table
from components.stages.self_train import SelfTrain
from components.templates.sql import Sql
from components.templates.template import ParseError
from components.templates.voting import generate_with_vote
from tests.support.fake_generator import FakeGenerator
from tests.support.project import SHARED, needs_shared, read_jsonl

QUERY = 'select "Capital" from t where "Country" = \'Peru\''


@pytest.mark.parametrize(
    "output",
    [
        f"SQL: {QUERY}",
        f"Peru is a country, so I filter on it.\n**SQL:** `{QUERY};`\nThat is all.",
        f"<think>SQL: select 1</think>SQL:\n```sql\n{QUERY.replace(' where', '\nwhere')}\n```",
        f"```sqlite\n{QUERY}\n```",
        f"SQL: select 1\nNo, rather:\nSQL: {QUERY}",
    ],
)
def test_accepted_output(example, output):
    trace = Sql().parse_with_evidence(example, output)
    assert (trace.answer, trace.citations) == ("Lima", [(1, 0), (1, 2)])


@pytest.mark.parametrize(
    "output, message",
    [
        ("Lima", "expected 'SQL: '"),
        ("SQL: select Mayor from t", "no answer, as the query failed: no such column"),
        ("SQL: select Capital from t where Country = 'Fiji'", "result is empty"),
    ],
)
def test_output_without_an_answer(example, output, message):
    with pytest.raises(ParseError, match=message):
        Sql().parse_with_evidence(example, output)


@given(st.lists(st.sampled_from(["SQL:", "```", "select ", "\n", "'"]) | st.text(max_size=4)))
def test_parse_raises_only_parse_error(parts):
    try:
        assert Sql().parse("".join(parts)).query
    except ParseError as error:
        assert "SQL" in str(error)


def test_prompt_length_does_not_depend_on_the_row_count(example):
    rows = example.evidence.rows + [[f"Land {n}", str(n), f"Town {n}"] for n in range(2000)]
    long_example = replace(example, evidence=Table(example.evidence.headers, rows))
    short, long = (Sql().build_prompt(e, lambda _: 1) for e in (example, long_example))
    assert short.messages == long.messages and "\"Country\" = 'Peru'" in long.messages[1]["content"]
    assert len(long.visible_indices) == 2003 and not long.is_truncated


def test_grammar_admits_only_existing_columns(example):
    pattern = Sql().pattern(example, [])
    assert re.fullmatch(pattern, f"SQL: {QUERY}")
    assert not re.fullmatch(pattern, f"SQL: {QUERY}".replace("Capital", "Mayor"))


def test_vote_prefers_the_query_that_accounts_for_the_question(example):
    replies = ['select "Capital" from t limit 1', QUERY]
    model = FakeGenerator(lambda request, _: f"SQL: {replies[request.samples > 1]}")
    template = Sql()
    request = template.build_request(example, template.build_prompt(example, model.count_tokens))
    ((completion, confidence),) = generate_with_vote(
        model, template, [(example, request)], SamplingParams(32), samples=3
    )
    assert (completion.text, confidence) == (f"SQL: {QUERY}", pytest.approx(2 / 3))
    assert template.cast_vote(example, f"SQL: {replies[0]}")[1] < 1


def test_self_training_keeps_a_right_query_but_not_a_lucky_one(example, tmp_path):
    samples = ['select "Capital" from t where rowid = 1', 'select "Country" from t', QUERY]
    model = FakeGenerator(lambda _, index: f"SQL: {samples[index]}")
    model.with_checkpoint = lambda _: model
    directories = {name: tmp_path / name for name in ("examples", "traces", "output")}
    for name, directory in directories.items():
        directory.mkdir()
        write_examples(directory / EXAMPLES_FILE, [example] if name == "examples" else [])
    stage = SelfTrain(
        model=model,
        template=Sql(),
        sampling=SamplingParams(32, 1),
        samples=3,
        max_questions=None,
        seed=0,
    )
    output = directories.pop("output")
    metrics = stage.run(Workspace(output, tmp_path), weights=tmp_path, **directories)
    assert metrics["new_traces"] == 1 and read_stored_examples(output)[0].query == QUERY


@pytest.mark.slow
def test_every_stage_runs_and_ask_detects_the_format(project, capsys):
    overrides = (
        "+exp=sql_quickstart data=business data.train_tables=1 data.limit=2 data@traces=business "
        "traces.train_tables=1 methods=[sft,round_1,grpo] grpo_start=train_round_1 "
        "+audit=removal model.name=${oc.env:TINY_POLICY} generate.samples=2 sft.max_steps=1 "
        "grpo.max_steps=1 grpo.batch_size=8 decoding.max_new_tokens=12"
    )
    output_directory = project.run(*overrides.split())
    assert list(project.read_metrics()["methods"]) == ["sft", "round_1", "grpo"]
    assert all(
        p["output"].startswith("SQL: select")
        for p in read_jsonl(output_directory / "predictions.jsonl")
    )
    (project.directory / "t.csv").write_text("Team,Wins\nAjax,3\nRoma,5\n")
    capsys.readouterr()
    project.run("+exp=ask", "table=t.csv", "question=Which team has the most wins?")
    assert re.search("(Rejected query|Query): select", capsys.readouterr().out)


@pytest.mark.slow
@needs_shared
def test_human_written_queries_give_the_gold_answer(empty_project):
    lines = (SHARED / "cases" / "squall.jsonl").read_text().splitlines()
    validation = (SHARED / "data/full/wtq/data/random-split-1-dev.tsv").read_text()
    kept = [line for line in lines if f"\n{json.loads(line)['id']}\t" in validation][::4]
    (empty_project.directory / "squall.jsonl").write_text("\n".join(kept))
    data = f"data=wtq paths.data={SHARED / 'data/full'} data.split=validation"
    empty_project.run("+exp=score", "template=sql", "predictions=squall.jsonl", *data.split())
    (result,) = empty_project.read_metrics()["methods"].values()
    assert result["overall"]["answer_em"]["mean"] >= 0.95
