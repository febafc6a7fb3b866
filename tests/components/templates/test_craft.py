from contextlib import suppress
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from components.data.synthetic.builtin_multihop import BuiltinMultiHop
from components.records import Step, Trace
from components.scorers.scorer import ParsedOutput, score_parsed_outputs
from components.templates.cited_text import parse_steps
from components.templates.craft import TAGS, Craft
from components.templates.rsat import Rsat
from components.templates.template import ParseError
from tests.support.project import make_job

V1 = Craft(tags=list(TAGS))
VALID_OUTPUT = (
    "<plan>1. Who?</plan><gold_docs>[2]</gold_docs><reason>Ann [2].</reason><answer>Ann</answer>"
)


@pytest.mark.parametrize(
    "name, tags, terms, checks",
    [
        ("craft", "plan gold_docs reason answer", "format answer citation judge", "ABCD"),
        ("v1", "plan gold_docs reason answer", "format answer citation judge", "ABCD"),
        ("v2", "gold_docs reason answer", "format answer citation judge", "BCD"),
        ("v3", "plan reason answer", "format answer judge", "ACD"),
        ("v4", "reason answer", "format answer judge", "CD"),
        ("v5", "answer", "format answer", ""),
    ],
)
@pytest.mark.slow
def test_variant_sets_prompt_parser_rewards_and_checks(project, name, tags, terms, checks):
    config = make_job("exp=craft_qwen7b", f"template={name}").config
    template, reward = config.get_instance("template"), config.get_instance("reward")
    assert template.checks == checks
    assert reward.weights == dict.fromkeys(terms.split(), 1) | {"grounding": 0}
    assert {f"judge_{check.lower()}" for check in checks} == {
        scorer for scorer in reward.scorers if scorer[:-1] == "judge_"
    }
    for example in BuiltinMultiHop(limit=20).select("test"):
        assert [t for t in TAGS if f"<{t}>" in template.instruction(example)] == tags.split()
        assert template.parse(template.target(example.trace)) == Trace(
            example.steps if "reason" in tags else [],
            example.answer,
            example.plan if "plan" in tags else None,
            example.gold_citations if "gold_docs" in tags else None,
        )


@pytest.mark.parametrize("weight", ["reward.weights.citation=1", "+reward.weights.citation=1"])
@pytest.mark.slow
def test_weight_on_absent_term_raises(project, weight):
    assert "weights.citation" in project.run_expecting_error(
        "+exp=craft_qwen7b", "template=v3", weight
    )


def test_whitespace_is_ignored():
    assert V1.parse(VALID_OUTPUT.replace(">", "> \n").replace("[2]<", "[ 2 ]<")) == V1.parse(
        VALID_OUTPUT
    )


@pytest.mark.parametrize("reasoning", ["<think>Maybe <reason>Bob.\n</think>", "Hm.\n</think>\n\n"])
def test_reasoning_block_is_ignored(example, reasoning):
    assert V1.parse(reasoning + VALID_OUTPUT) == V1.parse(VALID_OUTPUT)
    assert V1.steps_so_far(example, reasoning + VALID_OUTPUT) == V1.parse(VALID_OUTPUT).steps


@pytest.mark.parametrize(
    "output",
    [
        VALID_OUTPUT + " Thanks.",
        "Sure. " + VALID_OUTPUT,
        "<think>" + VALID_OUTPUT,
        VALID_OUTPUT + "<answer>Bob</answer>",
        VALID_OUTPUT.replace("Ann</answer>", " </answer>"),
        VALID_OUTPUT.replace("1. Who?", ""),
        VALID_OUTPUT.replace("Ann [2].", "[2]"),
        VALID_OUTPUT.replace("[2]</gold", "2 and 3</gold"),
        VALID_OUTPUT.replace("[2]</gold", "[]</gold"),
        VALID_OUTPUT.removesuffix("</answer>"),
        "<answer>Ann</answer>" + VALID_OUTPUT.partition("<answer>")[0],
    ],
)
def test_malformed_outputs_raise(output):
    with pytest.raises(ParseError):
        V1.parse(output)


fragments = st.sampled_from(
    [f"<{s}{tag}>" for tag in TAGS for s in ("", "/")] + ["[1]", ". ", "\n"]
)


@given(st.lists(fragments | st.text(max_size=5)).map("".join), st.text())
def test_parse_raises_only_parse_error(text, inside):
    for output in (text, VALID_OUTPUT.replace("Ann [2].", inside + text)):
        with suppress(ParseError):
            assert V1.parse(output).answer


@pytest.mark.parametrize(
    "text",
    [
        "J. K. Ames wrote it [1]. She was born in St. Ives [2, 3].",
        "J. K. Ames wrote it. [1] She was born in St. Ives. [2][3]",
        "J. K. Ames wrote it.[1]She was born in St. Ives.[2,3]",
        "[1] J. K. Ames wrote it. [2, 3] She was born in St. Ives.",
        "1. [1] J. K. Ames wrote it.\n2. She was born in St. Ives.\n[2] [3]",
    ],
)
def test_citation_binds_to_claim_in_any_position(text):
    assert parse_steps(text) == [
        Step("J. K. Ames wrote it.", [1]),
        Step("She was born in St. Ives.", [2, 3]),
    ]


@pytest.mark.slow
def test_citation_scores_and_format_gate(project):
    reward = make_job("exp=tiny_craft").config.get_instance("reward")
    scorers = {name: s for name, s in reward.scorers.items() if not name.startswith("judge")}
    example = replace(
        BuiltinMultiHop().select("validation")[0], gold_citations=[1, 2], answer="Ann"
    )

    def compute_scores(declared, suffix="", visible_indices=None):
        output = VALID_OUTPUT.replace("[2]</gold", f"{declared}</gold") + suffix
        (scores,) = score_parsed_outputs(
            scorers, [ParsedOutput.parse(V1, example, output, visible_indices)]
        )
        names = ["citation", "citation_precision", "citation_recall", "answer_em"]
        return [scores[name].value for name in names]

    assert compute_scores([2, 1]) == compute_scores([1, 1, 2]) == [1, 1, 1, 1]
    assert compute_scores([1, 2, 3, 4]) == [0.5, 0.5, 1, 1]
    assert compute_scores([3, 99]) == [0, 0, 0, 1]
    assert compute_scores([1, 2], visible_indices=[0, 2]) == [0.5, 0.5, 0.5, 1]
    assert compute_scores([1, 2], suffix="trailing") == [0, 0, 0, 0]


def test_rows_convert_to_documents(example):
    converted = V1.convert_example(
        replace(example, gold_citations=[(1, 0), (1, 2)], steps=[Step("s", [(1, 2)])])
    )
    assert "[2] Row 1: Country is Peru; Millions is 34; Capital is Lima." in V1.task(converted, [1])
    assert converted.gold_citations == converted.trace.citations == [2]
    assert "cited_documents" in Rsat().instruction(converted)
    assert Rsat().parse(Rsat().target(converted.trace)).citations == [2]
    assert not example.evidence.contains_citation(2)  # over a table, a whole row is no citation
