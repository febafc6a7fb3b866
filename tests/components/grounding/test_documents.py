import pytest
from hypothesis import given
from hypothesis import strategies as st

from components.models.nli import NliResult
from components.records import Document, Documents
from tests.support.grounding import make_grounding, score_trace

ENTAILING = make_grounding(NliResult(entailment=1, contradiction=0))
FILM = "Blue Hour: Part Two is a film by Rosa Vidal."
BIRTH = "Rosa Vidal was born in Quito."
DOCUMENTS = Documents([Document("Blue Hour: Part Two", FILM), Document("Rosa Vidal", BIRTH)])
QUESTION = "Where was the maker of Blue Hour: Part Two born?"


def test_quoted_chain_is_verified_without_the_model():
    score = score_trace(DOCUMENTS, QUESTION, [(FILM, [1]), (BIRTH, [2])], "Quito")
    assert score.value == score.metrics["verified"] == 1


def test_chain_that_stops_a_hop_early_scores_low():
    score = score_trace(DOCUMENTS, QUESTION, [(FILM, [1])], "Rosa Vidal")
    assert score.value <= 0.5 and "a hop early" in score.reason


@pytest.mark.parametrize(
    "source, claim",
    [
        ("The mill lost −$4 million in 2021.", "The mill lost $4 million in 2021."),
        ("The mill earned $4.2 million in 2021.", "The mill earned €4,200,000 in 2021."),
        ("The mill earned $4.2 million in 2021.", "The mill earned $4.2 billion in 2021."),
        ("A paper falsely said that the mill closed in 2021.", "The mill closed in 2021."),
        ("The owner denied that the mill closed in 2021.", "The mill closed in 2021."),
        ("The story that the mill closed in 2021 was untrue.", "The mill closed in 2021."),
    ],
)
def test_rules_override_an_entailing_model(source, claim):
    documents = Documents([Document("", source)])
    values = [
        score_trace(
            documents, "What happened to the mill?", [(text, [1])], text, scorer=ENTAILING
        ).value
        for text in (source, claim)
    ]
    assert values[0] > 0.9 and values[1] <= 0.5


def test_unconfirmed_paraphrase_scores_above_altered_quotation():
    documents = Documents([Document("", "The harbour council bought the old mill from the navy.")])
    paraphrase, altered = (
        score_trace(documents, "What happened to the mill?", [(text, [1])], text).value
        for text in (
            "The council became the owner of that former navy mill building.",
            "The navy bought the old mill from the harbour council.",
        )
    )
    assert 0.7 >= paraphrase > altered


@pytest.mark.parametrize(
    "question, facts, correct, incorrect",
    [
        (
            "Which has more species, Alder or Birch?",
            ["Alder has three species.", "Birch has twelve species."],
            "Birch",
            "Alder",
        ),
        (
            "Who is older, Ana Ito or Bo Ito?",
            ["Ana Ito (1950–2001) was a poet.", "Bo Ito was born in 1961."],
            "Ana Ito",
            "Bo Ito",
        ),
        (
            "Which film has the director born later, First Light or Dusk?",
            [
                "First Light is a 1990 film by Ana Ito.",
                "Ana Ito was born in 1961.",
                "Dusk is a 1999 film by Bo Lund.",
                "Bo Lund was born in 1950.",
            ],
            "First Light",
            "Dusk",
        ),
    ],
)
def test_choice_is_decided_by_the_stated_values(question, facts, correct, incorrect):
    documents = Documents([Document("", fact) for fact in facts])
    steps = [(fact, [number]) for number, fact in enumerate(facts, 1)]
    assert score_trace(documents, question, steps, correct).value > 0.9
    assert "answer contradicted" in score_trace(documents, question, steps, incorrect).reason


TEXT = st.lists(
    st.sampled_from([*f"{FILM} {BIRTH}".split(), "not", "or", "1950", "older", "yes"])
).map(" ".join) | st.text(max_size=20)


@given(TEXT, st.lists(st.tuples(TEXT, st.lists(st.integers(0, 3), max_size=3)), max_size=3), TEXT)
def test_any_trace_scores_from_0_to_1(question, steps, answer):
    assert 0 <= score_trace(DOCUMENTS, question, steps, answer).value <= 1
