"""The three teachers: the data's own traces, exact generated ones, and a model's."""

import math
from collections import Counter
from dataclasses import dataclass, replace

from components.contract import PositiveInt, UnitInterval, UserError
from components.generators.generator import Generator, Request, SamplingParams
from components.records import Example, Trace, format_answer
from components.tables.generation.traced.queries import Query
from components.tables.generation.traced.questions import sample_queries, split_table
from components.templates.template import ParseError, Prompt, Template
from components.text.answer_match import compute_answer_f1
from components.utils.hashing import create_rng, derive_seed


class Teacher:
    def teach(self, examples: list[Example], dropped: Counter[str]) -> list[Example]:
        """Return examples that have steps. Count each omitted one in `dropped`, by reason."""
        raise NotImplementedError


def find_trace_error(example: Example, trace: Trace) -> str | None:
    """Return the reason why `trace` is unfit for training, or None."""
    if not trace.citations:
        return "no_citation"
    if not all(map(example.evidence.contains_citation, trace.citations)):
        return "bad_citation"
    return None


@dataclass
class DatasetTeacher(Teacher):
    """Keeps the `reasoning_trace` that each example came with."""

    key_name = "Given"
    version = 1

    def teach(self, examples: list[Example], dropped: Counter[str]) -> list[Example]:
        kept = []
        for example in examples:
            reason = find_trace_error(example, example.trace) if example.steps else "no_trace"
            if reason:
                dropped[reason] += 1
            else:
                kept.append(example)
        if examples and dropped["no_trace"] == len(examples):
            raise UserError(
                "No example has a reasoning_trace for SFT. Use teacher=model; for tables, "
                "teacher=programmatic needs no model. CRAFT can also go without SFT: "
                "grpo_start=null 'methods=[zero_shot,craft]'."
            )
        return kept


@dataclass
class Programmatic(Teacher):
    """Generates up to `questions_per_example` questions about each example's tables."""

    version = 3

    seed: int
    questions_per_example: PositiveInt = 1
    max_rows: PositiveInt = 12

    def teach(self, examples: list[Example], dropped: Counter[str]) -> list[Example]:
        return [
            query.build_example("teacher") for query in self.generate_queries(examples, dropped)
        ]

    def generate_queries(self, examples: list[Example], dropped: Counter[str]) -> list[Query]:
        evidence = {e.evidence_id: e.evidence for e in examples}
        queries: dict[tuple[str, str], Query] = {}
        for evidence_id, example_count in Counter(
            example.evidence_id for example in examples
        ).items():
            if not (tables := evidence[evidence_id].tables_with_offsets):
                raise UserError(
                    "This teacher asks questions of tables, and the data has documents. "
                    "Use teacher=given if it has traces, or else teacher=model."
                )
            rng = create_rng(self.seed, evidence_id)
            question_count = example_count * self.questions_per_example
            windows = [w for _, table in tables for w in split_table(table, self.max_rows)]
            windows = rng.sample(windows, min(question_count, len(windows)))
            sampled = [
                query
                for window in windows
                for query in sample_queries(window, math.ceil(question_count / len(windows)), rng)
            ]
            dropped["no_question"] += max(0, question_count - len(sampled))
            queries |= {
                (query.table.id, query.question): query for query in sampled[:question_count]
            }
        return list(queries.values())


@dataclass
class ModelTeacher(Teacher):
    """Any generator writes the traces; those that are malformed or wrong are retried."""

    key_name = "Model"
    version = 2

    generator: Generator
    template: Template
    sampling: SamplingParams
    seed: int
    attempts: PositiveInt = 2
    show_answer: bool = True
    min_steps: PositiveInt = 2
    max_steps: PositiveInt = 4
    min_answer_f1: UnitInterval = 0.8

    def preflight(self) -> None:
        self.generator.check_sampling(self.sampling)

    def teach(self, examples: list[Example], dropped: Counter[str]) -> list[Example]:
        examples = [self.template.convert_example(example) for example in examples]
        prompts = {
            e.id: self.template.build_prompt(e, self.generator.count_tokens) for e in examples
        }
        reasons = {id: "too_long" for id, prompt in prompts.items() if prompt is None}
        taught: dict[str, Example] = {}
        for attempt in range(self.attempts):
            pending = [(e, p) for e in examples if e.id not in taught and (p := prompts[e.id])]
            requests = [
                self._build_request(example, prompt, attempt) for example, prompt in pending
            ]
            replies = self.generator.generate(requests, self.sampling)
            for (example, _), (reply,) in zip(pending, replies, strict=True):
                try:
                    trace = self.template.parse_with_evidence(example, reply.text)
                except ParseError:
                    reasons[example.id] = (
                        "cut_off" if reply.finish_reason == "length" else "unparsed"
                    )
                    continue
                if reason := self._check_trace(example, trace):
                    reasons[example.id] = reason
                else:
                    taught[example.id] = replace(
                        example, steps=trace.steps, plan=trace.plan, query=trace.query
                    )
        dropped.update(reason for id, reason in reasons.items() if id not in taught)
        return [taught[example.id] for example in examples if example.id in taught]

    def _build_request(self, example: Example, prompt: Prompt, attempt: int) -> Request:
        instruction = f"Use {self.min_steps} to {self.max_steps} steps."
        if self.show_answer:
            instruction += f" They must lead to this answer: {format_answer(example.answer)}"
        return replace(
            self.template.build_request(example, prompt),
            messages=prompt.append_text(instruction),
            seed=derive_seed(self.seed, example.id, attempt),
        )

    def _check_trace(self, example: Example, trace: Trace) -> str | None:
        if trace.query is None:  # the steps and citations of a query are derived by program
            if error := find_trace_error(example, trace):
                return error
            if not self.min_steps <= len(trace.steps) <= self.max_steps:
                return "step_count"
        if compute_answer_f1(trace.answer, example) < self.min_answer_f1:
            return "wrong_answer"
        return None
