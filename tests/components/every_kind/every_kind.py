"""One plug-in of each kind. This file also runs on release 0.4.0, so its names must not change."""

from dataclasses import replace

from components.contract import Stage
from components.data.source import Source
from components.generators.generator import Completion, Generator
from components.judges.judge import Judge
from components.records import Document, Documents, Example, Step, Trace
from components.scorers.scorer import Score, Scorer
from components.search.methods import BestOfN, Method
from components.search.step_scorer import StepScore, StepScorer
from components.teachers.teacher import Teacher
from components.templates.template import Template


class Capitals(Source):
    def read(self, split):
        for index in range(2):
            documents = Documents([Document("Peru", f"Fact {index}: its capital is Lima.")])
            yield Example(str(index), "What is the capital of Peru?", documents, "Lima")

    def files(self, split):
        return []


class CitingTeacher(Teacher):
    def teach(self, examples, dropped):
        return [replace(e, id=f"{e.id}-taught", steps=[Step(e.answer, [1])]) for e in examples]


class BareAnswer(Template):
    def instruction(self, example):
        return "Answer in one word."

    def task(self, example, shown):
        return "\n".join([*(example.evidence.items[i].text for i in shown), example.question])

    def parse(self, output):
        return Trace([Step(output, [1])], output)

    def target(self, trace):
        return trace.answer


class ConstantGenerator(Generator):
    name = "constant"

    def generate(self, requests, sampling):
        return [[Completion("Lima", "stop")] * request.samples for request in requests]

    def count_tokens(self, messages):
        return len(messages)


class ConstantStepScorer(StepScorer):
    def score_steps(self, cases):
        return [StepScore(1 / len(case.steps[0].text)) for case in cases]


class DelegatingMethod(Method):
    def pick(self, explorer, roots, n, most):
        return BestOfN().pick(explorer, roots, n, most)


class AnswerLength(Scorer):
    def score(self, example, trace):
        return Score(len(trace.answer))


class SubstringJudge(Judge):
    name = "substring"

    def decide(self, cases):
        return [dict.fromkeys(c.checks, Score(c.answer in c.documents[1])) for c in cases]


class CountLines(Stage):
    def run(self, workspace, scored):
        return {"line_count": len((scored / "predictions.jsonl").read_text().splitlines())}
