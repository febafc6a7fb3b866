"""Multi-hop questions that need no download: synthetic documents, distractors and exact traces."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import count, islice
from pathlib import Path
from random import Random
from typing import Annotated

from annotated_types import Interval

from components.data.source import Source, require_split
from components.data.synthetic.builtin import SPLIT_SIZES, assign_split
from components.data.synthetic.facts import RELATIONS, Fact, FactGenerator
from components.records import Citation, Document, Documents, Example, Step
from components.utils.hashing import create_rng

ORDER_WORDS = {"born_in_year": ("older", "younger"), "released": ("older", "newer")}


@dataclass(kw_only=True)
class BuiltinMultiHop(Source):
    """Chains of two or three facts, and comparisons. Distractors state the same kinds of fact."""

    version = 1

    distractors: Annotated[int, Interval(ge=0, le=20)] = 2

    def files(self, split: str) -> list[Path]:
        require_split(split, SPLIT_SIZES, "builtin_multihop")
        return []

    def read(self, split: str) -> Iterable[Example]:
        examples = (
            self._generate_example(create_rng("multihop", self.seed, split, n)) for n in count()
        )
        return islice(
            (e for e in examples if assign_split(e.evidence_id) == split), SPLIT_SIZES[split]
        )

    def _generate_example(self, rng: Random) -> Example:
        generator = FactGenerator(rng)
        is_comparison = rng.random() < 0.25
        facts = (
            generator.sample_pair()
            if is_comparison
            else generator.sample_chain(rng.choice([2, 2, 2, 3]))
        )
        distractors: list[Fact] = []
        while len(distractors) < self.distractors:
            distractors += generator.sample_distractors(facts)
        all_facts = facts + distractors[: self.distractors]
        rng.shuffle(all_facts)
        documents = Documents(
            [Document(fact.subject, generator.write_paragraph(fact)) for fact in all_facts]
        )
        gold: list[Citation] = [all_facts.index(fact) + 1 for fact in facts]
        steps = [Step(fact.claim, [number]) for fact, number in zip(facts, gold, strict=True)]
        if is_comparison:
            question, plan, answer, conclusion = _build_comparison(facts, rng)
            steps.append(Step(conclusion, []))
        else:
            question, plan = _build_chain_question(facts)
            answer = facts[-1].value
        return Example(
            id=f"multihop-{documents.id[:12]}",
            question=question,
            evidence=documents,
            answer=answer,
            source="builtin_multihop",
            gold_citations=sorted(gold),
            steps=steps,
            plan=plan,
            metadata={
                "kind": "comparison" if is_comparison else "chain",
                "facts": [[fact.subject, fact.relation, fact.value] for fact in facts],
                "distractors": [[fact.subject, fact.relation, fact.value] for fact in distractors],
            },
        )


def _build_chain_question(facts: list[Fact]) -> tuple[str, list[str]]:
    description = reference = facts[0].subject
    plan = []
    for fact in facts:
        relation = RELATIONS[fact.relation]
        question = relation.question.format(description)
        plan.append(relation.question.format(reference))
        description, reference = relation.phrase.format(description), f"that {relation.value_kind}"
    return question, plan


def _build_comparison(facts: list[Fact], rng: Random) -> tuple[str, list[str], str, str]:
    first, second = facts
    asks_for_later = rng.random() < 0.5
    word = ORDER_WORDS[first.relation][asks_for_later]
    answer = sorted(facts, key=lambda fact: fact.value)[asks_for_later].subject
    interrogative = "Who" if first.relation == "born_in_year" else "Which film"
    plan = [RELATIONS[fact.relation].question.format(fact.subject) for fact in facts]
    question = f"{interrogative} is {word}, {first.subject} or {second.subject}?"
    return question, [*plan, f"{interrogative} is {word}?"], answer, f"So {answer} is {word}."
