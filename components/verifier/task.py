"""A verifier's task: an example with steps, the last of which the verifier labels."""

from dataclasses import dataclass, fields, replace
from typing import Any

from components.contract import UserError
from components.records import Example, Step, StepKind
from components.verifier.review import CORRECT, INCORRECT, Review

# The key in a stored example's `metadata` for each field that `ReviewTask` adds.
METADATA_KEYS = {
    "steps_under_review": "under_review",
    "is_answer_correct": "is_right",
    "step_kind": "type",
    "sub_table": "table",
    "rationale": "rationale",
}


@dataclass(frozen=True, kw_only=True)
class ReviewTask(Example):
    """`answer` is the true label of the last of `steps_under_review`, and `steps` its review."""

    steps_under_review: list[str]
    is_answer_correct: bool | None = None  # of a whole trajectory, whose last step is its answer

    # What a labelling model wrote, from which the review is rebuilt with a tool call.
    step_kind: StepKind | None = None
    sub_table: str | None = None
    rationale: str | None = None

    @classmethod
    def from_example(cls, example: Example) -> "ReviewTask":
        """Convert the stored form of a task. A task is returned unchanged."""
        if isinstance(example, ReviewTask):
            return example
        metadata = dict(example.metadata)
        values: dict[str, Any] = {
            name: metadata.pop(key, None) for name, key in METADATA_KEYS.items()
        }
        steps = values["steps_under_review"]
        if not (steps and isinstance(steps, list) and all(isinstance(s, str) for s in steps)):
            raise UserError(
                f"'{example.id}' has no metadata.under_review, the list of step texts whose last "
                "one the verifier labels. Make such examples with +reviews=programmatic."
            )
        return cls(**vars(replace(example, metadata=metadata)), **values)

    def to_example(self) -> Example:
        """Return the stored form, in which the task's own fields are part of `metadata`."""
        stored = {key: getattr(self, name) for name, key in METADATA_KEYS.items()}
        metadata = self.metadata | {key: v for key, v in stored.items() if v is not None}
        values = {field.name: getattr(self, field.name) for field in fields(Example)}
        return replace(Example(**values), metadata=metadata)


def build_review_task(
    example: Example, steps: list[str], id: str, review: Review | None = None, source: str = "model"
) -> ReviewTask:
    """Return the task of reviewing the last of `steps`. With `review`, SFT can train on it."""
    return ReviewTask(
        id=id,
        question=example.question,
        evidence=example.evidence,
        answer=CORRECT if review is None or review.is_correct else INCORRECT,
        source=source,
        steps=[Step(review.body, [])] if review else None,
        steps_under_review=steps,
    )
