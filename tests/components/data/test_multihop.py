import json
import re

import pyarrow.parquet
import pytest

from components.contract import UserError
from components.data.benchmarks.multihop import HotpotQa, Musique, TwoWiki
from components.data.synthetic.builtin_multihop import BuiltinMultiHop
from components.formats.example_file import read_examples, write_examples
from components.records import Example, Trace
from components.scorers.benchmark import OfficialExactMatch, OfficialF1
from tests.support.project import SHARED, make_job, needs_shared, write_jsonl

AUTHOR_RECORD = {
    "_id": "q",
    "question": "Who?",
    "answer": "Ann",
    "answer_id": "Q1",
    "context": [["Other", ["No."]], ["A &amp; B", ["First.", "", " Ann did."]]],
    "supporting_facts": [["A &amp; B", 2], ["A &amp; B", 9]],
}
HUB_RECORD = {
    **{name: AUTHOR_RECORD[name] for name in ("question", "answer", "answer_id")},
    "id": "q",
    "context": {
        "title": ["Other", "A &amp; B"],
        "sentences": [c[1] for c in AUTHOR_RECORD["context"]],
    },
    "supporting_facts": {"title": ["A &amp; B"] * 2, "sent_id": [2, 9]},
}


@pytest.mark.slow
def test_author_and_hub_layouts_read_alike(tmp_path):
    (tmp_path / "dev.json").write_text(json.dumps([AUTHOR_RECORD]))
    (tmp_path / "hub" / "data").mkdir(parents=True)
    shard = tmp_path / "hub" / "data" / "validation-00000-of-00001.parquet"
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist([HUB_RECORD]), shard)
    (example,) = TwoWiki(repository="", path=tmp_path).select("test")
    assert TwoWiki(repository="", path=tmp_path / "hub").select("test") == [example]
    assert TwoWiki(repository=str(tmp_path / "hub")).select("test") == [example]
    assert example.evidence.get_text(2) == "A & B: First. Ann did."
    assert (example.gold_citations, example.steps[0].text) == ([2], "Ann did.")
    assert TwoWiki(repository="", path=tmp_path).select("validation") == []

    write_jsonl(
        tmp_path / "id_aliases.json", [{"Q_id": "Q1", "aliases": ["Annie"], "demonyms": []}]
    )
    assert TwoWiki(repository="", path=tmp_path).select("test")[0].aliases == ["Annie"]
    with pytest.raises(UserError, match="dev.json, record 1: not a record of musique"):
        Musique(repository="", path=tmp_path / "dev.json").select("whole")


@pytest.mark.slow
@needs_shared
@pytest.mark.parametrize(
    "source_class, path, split, questions",
    [
        (HotpotQa, "hotpotqa", "dev", 300),
        (HotpotQa, "hotpotqa", "train", 100),
        (HotpotQa, "hotpotqa/hub_layout.jsonl", None, 5),
        (TwoWiki, "2wiki", "test", 200),
        (TwoWiki, "2wiki/first_release", "dev", 150),
        (Musique, "musique", "dev", 150),
    ],
)
def test_real_files_load_and_round_trip(tmp_path, source_class, path, split, questions):
    examples = source_class(repository="", path=SHARED / "data" / path, split=split).select("whole")
    assert len(examples) == questions
    assert all(set(e.trace.citations) == set(e.gold_citations) for e in examples)
    write_examples(tmp_path / "examples.jsonl", examples)
    assert read_examples(tmp_path / "examples.jsonl") == examples


@pytest.mark.slow
@needs_shared
def test_craft_mixture_weights_and_musique_aliases(project):
    config = make_job(
        "exp=craft_qwen7b", f"paths.data={SHARED / 'data'}", "data.train_limit=40"
    ).config
    mixture = config.get_instance("data")
    sources = [example.source for example in mixture.select("train")]
    assert [sources.count(name) for name in ("hotpotqa", "2wiki", "musique")] == [10, 10, 20]
    musique = [e for role in ("train", "test") for e in mixture.sources["musique"].select(role)]
    assert sum(bool(example.aliases) for example in musique) == 75


@pytest.mark.slow
def test_builtin_answers_follow_from_gold_documents():
    examples = BuiltinMultiHop().select("test")
    for example in examples:
        gold = [
            example.evidence.items[step.citations[0] - 1]
            for step in example.steps
            if step.citations
        ]
        assert len(example.evidence.items) == len(gold) + 2
        assert len(example.plan) == len(example.steps)
        if example.metadata["kind"] == "chain":
            assert gold[0].title in example.question
            hop_answers = [document.title for document in gold[1:]] + [example.answer]
            for document, value in zip(gold, hop_answers, strict=True):
                assert value in document.text
            assert not any(value in example.question for value in hop_answers)
        else:
            by_year = sorted(gold, key=lambda document: re.search(r"\d{4}", document.text)[0])
            assert example.answer == by_year["older" not in example.question].title
    train = BuiltinMultiHop().select("train")
    assert not {e.evidence_id for e in train} & {e.evidence_id for e in examples}


def test_documents_in_example_file(tmp_path):
    line = {
        "id": "q",
        "question": "?",
        "documents": [{"Title": "T", "Text": "a"}, "b"],
        "answer": "a",
    }
    (example,) = read_examples(write_jsonl(tmp_path / "d.jsonl", [line | {"gold_citations": [2]}]))
    assert example.evidence.item_texts == ["T: a", "Untitled: b"]
    with pytest.raises(UserError, match="line 1: gold_citations has 0.*from 1"):
        read_examples(write_jsonl(tmp_path / "d.jsonl", [line | {"gold_citations": [0]}]))


def test_official_measures():
    def compute_scores(source, answer, prediction, aliases=()):
        example = Example("q", "?", None, answer, source, list(aliases))
        scorers = OfficialExactMatch([]), OfficialF1([], ["hotpotqa"])
        return [scorer.score(example, Trace([], prediction)).value for scorer in scorers]

    assert compute_scores("hotpotqa", "The U.S.", "us") == [1, 1]
    assert compute_scores("hotpotqa", "no", "no way") == [0, 0]
    assert compute_scores("musique", "no", "no way") == [0, pytest.approx(2 / 3)]
    assert compute_scores("musique", "New York City", "NYC", ["NYC"]) == [1, 1]
