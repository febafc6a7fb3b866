"""Builds test cases for a judge: a correct trace, and perturbed copies that each fail one check."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from random import Random
from typing import Any

from components.data.synthetic.facts import RELATIONS
from components.records import Example, format_answer, get_item_index
from components.text.sentences import split_sentences

Line = tuple[str, int | None]  # a sentence with {c} where its citation goes, and that citation


@dataclass(frozen=True)
class TraceSpec:
    plan: list[str]
    lines: list[Line]
    answer: str
    declared: list[int]

    def format_output(self) -> str:
        plan = "\n".join(f"{number}. {item}" for number, item in enumerate(self.plan, 1))
        reason = " ".join(line.replace("{c}", f"[{cited}]") for line, cited in self.lines)
        return (
            f"<plan>{plan}</plan><gold_docs>{self.declared}</gold_docs>"
            f"<reason>{reason}</reason><answer>{self.answer}</answer>"
        )


@dataclass
class JudgeTestCase:
    """A correct trace, and the parts from which its perturbed copies are built."""

    example: Example
    correct: TraceSpec
    hop_count: int  # the lines that state a fact, which come first
    other_questions: list[str]  # for each hop, one that its line does not answer
    wrong_answers: dict[str, TraceSpec]
    wrong_lines: list[dict[str, str]] = field(default_factory=list)  # for each hop, by kind
    invention: str = ""


def build_perturbations(case: JudgeTestCase, rng: Random) -> dict[str, dict[str, TraceSpec]]:
    """Return, for each check, the traces that fail it, keyed by the kind of perturbation."""
    correct, hop_count = case.correct, case.hop_count
    hop = rng.randrange(hop_count)
    line, cited = correct.lines[hop]
    others = range(1, len(case.example.evidence.item_texts) + 1)
    other_source = rng.choice([number for number in others if number not in correct.declared])

    def replace_line(*new: Line) -> TraceSpec:
        lines = [*correct.lines[:hop], *new, *correct.lines[hop + 1 :]]
        return replace(correct, lines=lines, declared=sorted({c for _, c in lines if c}))

    other = case.other_questions[hop]
    return {
        "A": {
            "reversed": replace(
                correct, lines=correct.lines[:hop_count][::-1] + correct.lines[hop_count:]
            ),
            "skipped": replace_line(),
            "other_question": replace(
                correct, plan=[*correct.plan[:hop], other, *correct.plan[hop + 1 :]]
            ),
            "extra_item": replace(
                correct, plan=[*correct.plan[: hop + 1], other, *correct.plan[hop + 1 :]]
            ),
        },
        "B": {
            "undeclared": replace(
                correct, declared=[n for n in correct.declared if n != cited] or [other_source]
            ),
            "declares_others": replace(correct, declared=[other_source]),
        },
        "C": case.wrong_answers,
        "D": {
            "wrong_document": replace_line((line, other_source)),
            "uncited_invention": replace_line((line, cited), (case.invention, None)),
            **{kind: replace_line((text, cited)) for kind, text in case.wrong_lines[hop].items()},
        },
    }


def build_builtin_case(example: Example, wordings: dict[str, Any], rng: Random) -> JudgeTestCase:
    facts, distractors = example.metadata["facts"], example.metadata["distractors"]
    is_chain = example.metadata["kind"] == "chain"
    answer = format_answer(example.answer)

    def format_sentence(relation: str, form: str, subject: str, value: str = "") -> str:
        return rng.choice(wordings["relations"][relation][form]).format(s=subject, v=value, c="{c}")

    plan, other_questions, lines, wrong_lines = [], [], [], []
    for hop, ((subject, name, value), step) in enumerate(
        zip(facts, example.steps or [], strict=False)
    ):
        relation = RELATIONS[name]
        reference = (
            rng.choice(wordings["referring"][relation.subject_kind])
            if is_chain and hop
            else subject
        )
        unrelated = [n for n, r in RELATIONS.items() if r.value_kind != relation.value_kind]
        same_subject = [n for n in unrelated if RELATIONS[n].subject_kind == relation.subject_kind]
        plan.append(format_sentence(name, "plans", reference))
        other_questions.append(
            format_sentence(rng.choice(same_subject or unrelated), "plans", reference)
        )
        lines.append(
            (format_sentence(name, "claims", subject, value), get_item_index(step.citations[0]) + 1)
        )
        other_value = next(v for _, n, v in distractors if n == name)
        wrong_lines.append({"wrong_value": format_sentence(name, "claims", subject, other_value)})
        if name in ("director", "author", "founder"):
            wrong_lines[-1]["wrong_relation"] = f"{value} disliked {subject} {{c}}."

    build_conclusion: Callable[[str], list[Line]]
    if is_chain:
        ending = rng.choice([*wordings["conclusions"], "", ""])
        wrong = {"bridge": facts[0][2], "distractor": distractors[len(facts) - 1][2]}

        def build_conclusion(stated: str) -> list[Line]:
            return [(ending.format(a=stated), None)] if ending else []
    else:
        (other,) = {subject for subject, _, _ in facts} - {answer}
        direction = "earlier" if answer == min(facts, key=lambda fact: fact[2])[0] else "later"
        ending = rng.choice(wordings["compared"][direction])
        plan.append(rng.choice(wordings["comparing"]))
        wrong = {"other_option": other}

        def build_conclusion(stated: str) -> list[Line]:
            return [(ending.format(a=stated, o=other if stated == answer else answer), None)]

    correct = TraceSpec(
        plan, [*lines, *build_conclusion(answer)], answer, sorted(c for _, c in lines)
    )
    wrong_answers = {kind: replace(correct, answer=stated) for kind, stated in wrong.items()} | {
        f"{kind}_concluded": replace(
            correct, answer=stated, lines=[*lines, *build_conclusion(stated)]
        )
        for kind, stated in wrong.items()
    }
    invention = rng.choice(["{} was the subject of a long lawsuit.", "{} is famous across Brazil."])
    invention = invention.format(facts[0][0])
    return JudgeTestCase(
        example, correct, len(facts), other_questions, wrong_answers, wrong_lines, invention
    )


def build_musique_case(example: Example, other_source: Example) -> JudgeTestCase:
    """The plan is the decomposition, and steps are quotations. `other_source` gives errors."""
    answers, steps = example.metadata["hop_answers"], example.steps or []
    lines: list[Line] = [
        (f"{s.text.rstrip('.')} {{c}}.", get_item_index(s.citations[0]) + 1) for s in steps
    ]
    answer, other_answer = format_answer(example.answer), format_answer(other_source.answer)
    correct = TraceSpec(example.plan or [], lines, answer, sorted({c for _, c in lines if c}))
    wrong = {"bridge": answers[-2], "distractor": other_answer}
    return JudgeTestCase(
        example,
        correct,
        len(lines),
        other_questions=[(other_source.plan or [])[min(hop, 1)] for hop in range(len(lines))],
        wrong_answers={
            kind: replace(correct, answer=stated)
            for kind, stated in wrong.items()
            if stated != answer
        },
        wrong_lines=[
            {"wrong_value": line.replace(stated, other_answer)}
            if stated in line and stated != other_answer
            else {}
            for (line, _), stated in zip(lines, answers, strict=True)
        ],
        invention=split_sentences((other_source.steps or [])[0].text)[0],
    )
