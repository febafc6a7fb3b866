"""Runs each search method at each N, and writes the selected output of every question."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import batched
from pathlib import Path
from statistics import fmean

from components.contract import Metrics, PositiveInt, Stage, Unkeyed, UserError, Workspace
from components.formats.predictions import Prediction, StepResult, read_outputs, write_outputs
from components.generators.generator import Generator, SamplingParams
from components.records import Example
from components.search.methods import Method, SearchResult
from components.search.step_scorer import StepScorer
from components.search.tree import Aggregate, Candidate, SearchTree
from components.stages.trained_format import require_trained_format
from components.templates.template import Template
from components.utils.hashing import compute_digest
from components.utils.progress import create_progress_bar


@dataclass(kw_only=True)
class Search(Stage):
    version = 2

    policy: Generator
    template: Template
    sampling: SamplingParams
    step_scorer: StepScorer
    methods: dict[str, Method | None]  # None disables a method
    n: list[PositiveInt]
    aggregate: Aggregate
    max_steps: PositiveInt
    seed: int
    questions_at_once: Unkeyed[PositiveInt] = 64  # the batch size, and the checkpoint interval

    def __post_init__(self) -> None:
        self._methods = {name: method for name, method in self.methods.items() if method}
        if not self._methods or not self.n:
            raise UserError(
                f"Expected at least one method and one n; got methods={list(self._methods)}, "
                f"n={self.n}."
            )
        if not self.sampling.temperature or self.sampling.stop:
            raise UserError(
                "Search needs a temperature above 0 and no stop strings; got "
                f"temperature={self.sampling.temperature}, stop={self.sampling.stop}."
            )
        for name, method in self._methods.items():
            disable_hint = f"or set search.methods.{name}=null."
            if method.is_stepwise and self.template.step_end is None:
                raise UserError(f"{name} needs a template that has steps. Use one, {disable_hint}")
            if not method.select_sizes(self.n):
                raise UserError(
                    f"{name} needs an n that its width divides; got n={self.n}. "
                    f"Add one, {disable_hint}"
                )

    def preflight(self) -> None:
        is_stepwise = any(method.is_stepwise for method in self._methods.values())
        self.policy.check_sampling(self.sampling, needs_continuation=is_stepwise)
        if any(method.needs_step_scores for method in self._methods.values()):
            self.step_scorer.check_model()

    def run(
        self,
        workspace: Workspace,
        examples: Path,
        policy_weights: Path | None = None,
        verifier_weights: Path | None = None,
    ) -> Metrics:
        questions = self.template.read_examples(examples)
        if policy_weights is None:
            require_trained_format(self.policy, self.template)
        policy = self.policy.with_checkpoint(policy_weights)
        scorer = self.step_scorer.with_checkpoint(verifier_weights)
        tree = SearchTree(
            policy, self.template, self.sampling, scorer, self.aggregate, self.max_steps, self.seed
        )
        predictions: list[Prediction] = []
        with create_progress_bar(len(questions), "question") as progress_bar:
            for batch in batched(questions, self.questions_at_once):
                batch_key = compute_digest([example.id for example in batch])
                batch_directory = workspace.checkpoint_directory / batch_key
                if not batch_directory.exists():
                    temporary_directory = batch_directory.with_suffix(".part")
                    temporary_directory.mkdir(exist_ok=True)
                    write_outputs(temporary_directory, self._search_batch(tree, batch))
                    temporary_directory.rename(batch_directory)
                predictions += read_outputs(batch_directory)
                progress_bar.update(len(batch))
        write_outputs(workspace.output_directory, predictions)
        workspace.metadata |= policy.get_metadata()
        skipped_ids = {p.id for p in predictions if p.finish_reason == "too_long"}
        return {"questions": len(questions), "skipped_too_long": len(skipped_ids)}

    def _search_batch(self, tree: SearchTree, examples: Sequence[Example]) -> Iterator[Prediction]:
        tree.reset_cache()
        roots = [
            Candidate(example, prompt)
            for example in examples
            if (prompt := self.template.build_prompt(example, tree.policy.count_tokens))
        ]
        for name, method in self._methods.items():
            for n in method.select_sizes(sorted(set(self.n))):
                predictions = {
                    result.selected.example.id: _build_prediction(tree, method, result)
                    for result in method.pick(tree, roots, n, max(self.n))
                }
                for example in examples:
                    prediction = predictions.get(example.id, Prediction(finish_reason="too_long"))
                    yield replace(prediction, id=example.id, method=f"{name}_{n}", search=name, n=n)


def _build_prediction(tree: SearchTree, method: Method, result: SearchResult) -> Prediction:
    selected = result.selected
    prompt = selected.prompt
    prediction = Prediction(
        output=selected.text,
        finish_reason=selected.finish_reason,
        visible_indices=list(prompt.visible_indices) if prompt.is_truncated else None,
        policy_tokens=sum(candidate.new_token_count for candidate in result.generated),
    )
    if not method.needs_step_scores:
        return prediction
    keys = {key for candidate in result.generated for key in candidate.step_keys}
    scores = [tree.step_scores[key] for key in keys]
    error_counts = Counter(score.error_type for score in scores if score.error_type)
    step_results: list[StepResult] = []
    table_values: list[float] = []
    reasoning_values: list[float] = []
    for step, key in zip(selected.steps, selected.step_keys, strict=True):
        score = tree.step_scores[key]
        kind = score.kind or step.kind or ("schema" if step.citations else "reasoning")
        step_results.append({"value": score.value, "type": kind, "reason": score.reason})
        if score.value is not None:
            (reasoning_values if kind == "reasoning" else table_values).append(score.value)
    return replace(
        prediction,
        scored_steps={"all": len(scores), **error_counts},
        verifier_tokens=sum(score.tokens for score in scores),
        step_scores=step_results,
        table_reward=fmean(table_values) if table_values else None,
        reasoning_reward=fmean(reasoning_values) if reasoning_values else None,
    )
