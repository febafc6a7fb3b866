"""Verifier training data from real questions: a mined query's steps, and a wrong reading's."""

from collections import Counter
from dataclasses import dataclass
from itertools import islice

from components.records import Example, Trace
from components.tables.sql.candidates import enumerate_candidates
from components.tables.sql.database import QueryResult, get_database
from components.tables.sql.linking import LinkedQuestion
from components.tables.sql.schema import QueryError, quote_string
from components.teachers.mined import MinedTeacher
from components.teachers.teacher import Teacher
from components.utils.hashing import compute_digest
from components.verifier.review import Review, ToolCall
from components.verifier.task import ReviewTask, build_review_task
from components.verifier.tools import Tools

MAX_RIVALS = 20


@dataclass(kw_only=True)
class MinedReviewTeacher(Teacher):
    """For each question with one value as its answer, reviews the result step and the answer step.

    The incorrect steps come from the best fitting candidate query that gives another answer. Each
    review calls the mined query, and is kept only if that call confirms its label.
    """

    version = 1

    miner: MinedTeacher
    tools: Tools

    def teach(self, examples: list[Example], dropped: Counter[str]) -> list[Example]:
        tasks: list[ReviewTask] = []
        for example in self.miner.teach(examples, dropped):
            result = get_database(example.evidence).execute(str(example.query))
            if isinstance(result.answer, list):
                dropped["several_values"] += 1
            elif (rival := _find_rival(example, result)) is None:
                dropped["no_rival"] += 1
            else:
                pair = [self._review(example, result, True), self._review(example, rival, False)]
                if all(pair):
                    tasks += [task for group in pair for task in group]
                else:
                    dropped["check_fails"] += 1
        return [task.to_example() for task in tasks]

    def _review(self, example: Example, result: QueryResult, is_correct: bool) -> list[ReviewTask]:
        code = f"SELECT same({quote_string(str(result.answer))}, ({example.query}))"
        output = self.tools.run(example.evidence, "SQL", code)
        verdict = output.partition(",")[0]
        if verdict != ("yes" if is_correct else "no"):
            return []
        steps = Trace(result.steps, result.answer).steps_with_answer
        tasks = []
        for end in (len(steps) - 1, len(steps)):
            texts = [step.text for step in steps[:end]]
            call, kind = ToolCall("SQL", code, output), steps[end - 1].kind or "reasoning"
            review = Review(kind, [call], f"It says {verdict}.", is_correct)
            id, source = (
                f"{example.id}-{compute_digest(texts)[:8]}",
                "sound" if is_correct else "reading",
            )
            tasks.append(build_review_task(example, texts, id, review, source))
        return tasks


def _find_rival(example: Example, result: QueryResult) -> QueryResult | None:
    database = get_database(example.evidence)
    for candidate in islice(
        enumerate_candidates(LinkedQuestion(database, example.question)), MAX_RIVALS
    ):
        try:
            rival = database.execute(candidate.sql)
        except QueryError:
            continue
        if len(rival.values) == 1 and rival.answer and rival.values != result.values:
            return rival
    return None
