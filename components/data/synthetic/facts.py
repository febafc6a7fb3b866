"""Generates fictional facts about films, people, companies and towns, and their wording."""

from dataclasses import dataclass
from random import Random

from components.data.synthetic.tables import (
    FIRMS,
    PEOPLE,
    TOWNS,
    WORKS,
    build_name_sampler,
    build_number_sampler,
)

ENTITY_SAMPLERS = {
    "film": WORKS,
    "novel": WORKS,
    "person": PEOPLE,
    "company": FIRMS,
    "town": TOWNS,
    "river": build_name_sampler("Al Bren Cor Dun Esk Lor Mer Tal", "a by ley wen ith", joiner=""),
    "year": build_number_sampler(1920, 2005),
}
FILLER_SENTENCES = {
    "film": ["It is a comedy.", "It is a thriller.", "It was shot in winter.", "It won a prize."],
    "novel": ["It is a mystery.", "It has two sequels.", "It sold poorly."],
    "person": ["They studied law.", "They play chess.", "They once taught music."],
    "company": ["It is privately owned.", "It exports widely.", "It has three plants."],
    "town": ["It has a weekly market.", "It has an old castle.", "It is known for cider."],
}


@dataclass(frozen=True)
class Relation:
    subject_kind: str
    value_kind: str
    question: str
    phrase: str
    statements: tuple[str, str]  # either may be in a document; a trace uses the first


RELATIONS = {
    "director": Relation(
        "film", "person", "Who directed {}?", "the director of {}",
        ("{} was directed by {}.", "{} is a film by the director {}."),
    ),
    "author": Relation(
        "novel", "person", "Who wrote {}?", "the author of {}",
        ("{} was written by {}.", "{} is a novel by {}."),
    ),
    "founder": Relation(
        "company", "person", "Who founded {}?", "the founder of {}",
        ("{} was founded by {}.", "{} is a company started by {}."),
    ),
    "studio": Relation(
        "film", "company", "Which company produced {}?", "the company that produced {}",
        ("{} was produced by {}.", "{} is a production of {}."),
    ),
    "birthplace": Relation(
        "person", "town", "Where was {} born?", "the birthplace of {}",
        ("{} was born in {}.", "{} was born and raised in {}."),
    ),
    "employer": Relation(
        "person", "company", "Which company employs {}?", "the employer of {}",
        ("{} works for {}.", "{} is employed by {}."),
    ),
    "headquarters": Relation(
        "company", "town", "Where is {} based?", "the home town of {}",
        ("{} is based in {}.", "{} has its headquarters in {}."),
    ),
    "river": Relation(
        "town", "river", "Which river flows through {}?", "the river of {}",
        ("{} lies on the river {}.", "{} is a town on the river {}."),
    ),
    "born_in_year": Relation(
        "person", "year", "In which year was {} born?", "the birth year of {}",
        ("{} was born in {}.", "{} was born in the year {}."),
    ),
    "released": Relation(
        "film", "year", "In which year was {} released?", "the release year of {}",
        ("{} was released in {}.", "{} is a film that came out in {}."),
    ),
}  # fmt: skip


@dataclass(frozen=True)
class Fact:
    subject: str
    relation: str
    value: str

    @property
    def claim(self) -> str:
        return RELATIONS[self.relation].statements[0].format(self.subject, self.value)


class FactGenerator:
    """Generates the facts of one question. No name is used twice, so the answer is unique."""

    def __init__(self, rng: Random) -> None:
        self._rng = rng
        self._used_names: set[str] = set()

    def sample_chain(self, hop_count: int) -> list[Fact]:
        """Return `hop_count` facts in which each value is the subject of the next fact."""
        while True:
            path = self._rng.sample(list(RELATIONS), hop_count)
            links = zip(path, path[1:], strict=False)
            if all(RELATIONS[a].value_kind == RELATIONS[b].subject_kind for a, b in links):
                return self._sample_facts(path)

    def sample_pair(self) -> list[Fact]:
        return self._sample_facts([self._rng.choice(["born_in_year", "released"])] * 2)

    def sample_distractors(self, facts: list[Fact]) -> list[Fact]:
        return self._sample_facts([fact.relation for fact in facts])

    def write_paragraph(self, fact: Fact) -> str:
        relation = RELATIONS[fact.relation]
        statement = self._rng.choice(relation.statements).format(fact.subject, fact.value)
        return f"{statement} {self._rng.choice(FILLER_SENTENCES[relation.subject_kind])}"

    def _sample_facts(self, path: list[str]) -> list[Fact]:
        facts: list[Fact] = []
        for name in path:
            relation = RELATIONS[name]
            continues_chain = (
                facts and RELATIONS[facts[-1].relation].value_kind == relation.subject_kind
            )
            subject = (
                facts[-1].value if continues_chain else self._sample_name(relation.subject_kind)
            )
            facts.append(Fact(subject, name, self._sample_name(relation.value_kind)))
        return facts

    def _sample_name(self, kind: str) -> str:
        while (name := ENTITY_SAMPLERS[kind](self._rng, 1)[0]) in self._used_names:
            pass
        self._used_names.add(name)
        return name
