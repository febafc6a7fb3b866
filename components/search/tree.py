"""Generates and scores the candidates of a set of questions, caching every sample and score."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from statistics import fmean
from typing import Literal

from components.generators.generator import Completion, Generator, Request, SamplingParams
from components.records import Example, Step, Trace
from components.search.step_scorer import StepCase, StepScore, StepScorer
from components.templates.template import ParseError, Prompt, Template
from components.utils.hashing import derive_seed

Aggregate = Literal["mean", "min", "last"]
StepKey = tuple[str, ...]  # the example's id, and the text of each step up to this one


@dataclass(eq=False)
class Candidate:
    """A complete or partial output. A candidate with no text is the root of its question's tree."""

    example: Example
    prompt: Prompt
    text: str = ""
    token_ids: list[int] | None = None
    depth: int = 0
    token_count: int = 0
    new_token_count: int = 0  # the tokens generated after its parent's
    steps: list[Step] = field(default_factory=list)  # in a finished output, the answer is the last
    trace: Trace | None = None  # set if the output is finished and parses
    finish_reason: Literal["stop", "length"] | None = None  # None while it can be continued

    @property
    def step_keys(self) -> list[StepKey]:
        texts = [f"{step.text} {step.citations}" for step in self.steps]
        return [(self.example.id, *texts[:end]) for end in range(1, len(texts) + 1)]


# Candidates to extend, each with a beam index. The index seeds the samples, so two beams that hold
# the same candidate get different next steps.
Beams = list[tuple[Candidate, int]]


@dataclass
class SearchTree:
    policy: Generator
    template: Template
    sampling: SamplingParams
    scorer: StepScorer
    aggregate: Aggregate
    max_steps: int  # at this depth, a candidate is generated to its end in one request
    seed: int
    step_scores: dict[StepKey, StepScore] = field(default_factory=dict)
    _children: dict[tuple[str, str, int, int], list[Candidate]] = field(default_factory=dict)
    _completions: dict[tuple[str, int], list[Candidate]] = field(default_factory=dict)

    def reset_cache(self) -> None:
        self.step_scores, self._children, self._completions = {}, {}, {}

    def decode_greedily(self, roots: Sequence[Candidate]) -> list[Candidate]:
        sampling = replace(self.sampling, temperature=0.0)
        groups = self._generate_children([(root, 0) for root in roots], 1, sampling)
        return [candidate for (candidate,) in groups]

    def sample_completions(self, roots: Sequence[Candidate], count: int) -> list[list[Candidate]]:
        """Return `count` complete samples for each of `roots`."""
        keys = [(root.example.id, count) for root in roots]
        uncached = {
            key: (root, "whole")
            for key, root in zip(keys, roots, strict=True)
            if key not in self._completions
        }
        groups = self._generate_children(list(uncached.values()), count, self.sampling)
        self._completions |= zip(uncached, groups, strict=True)
        return [self._completions[key] for key in keys]

    def sample_next_steps(self, beams: Beams, width: int) -> list[list[Candidate]]:
        """Return `width` children for each of `beams`, each one step longer than its parent."""
        keys = [(parent.example.id, parent.text, index, width) for parent, index in beams]
        for is_last in (False, True):
            uncached = {
                key: (parent, index)
                for key, (parent, index) in zip(keys, beams, strict=True)
                if key not in self._children and (parent.depth >= self.max_steps) == is_last
            }
            sampling = replace(self.sampling, stop=[] if is_last else [str(self.template.step_end)])
            groups = self._generate_children(list(uncached.values()), width, sampling)
            self._children |= zip(uncached, groups, strict=True)
        return [self._children[key] for key in keys]

    def score_steps(self, candidates: Iterable[Candidate]) -> None:
        """Score the steps of `candidates` that are not in `step_scores`, in one batch."""
        cases = {
            key: StepCase(candidate.example, candidate.steps[:end])
            for candidate in candidates
            for end, key in enumerate(candidate.step_keys, 1)
            if key not in self.step_scores
        }
        if cases:
            self.step_scores |= zip(cases, self.scorer.score_steps([*cases.values()]), strict=True)

    def get_score(self, candidate: Candidate) -> float:
        """Aggregate the scored steps of `candidate`. One that ended with no answer gets -1."""
        if candidate.finish_reason and not candidate.trace:
            return -1.0
        scores = [self.step_scores[key] for key in candidate.step_keys]
        values = [score.value for score in scores if score.value is not None]
        if not values:
            return 0.0
        return {"mean": fmean(values), "min": min(values), "last": values[-1]}[self.aggregate]

    def _generate_children(
        self, parents: Sequence[tuple[Candidate, object]], count: int, sampling: SamplingParams
    ) -> list[list[Candidate]]:
        requests = [
            Request(
                parent.prompt.messages,
                samples=count,
                seed=derive_seed(self.seed, parent.example.id, parent.text, seed_label),
                prefix=parent.text,
                prefix_ids=parent.token_ids,
                needs_stop_suffix=bool(sampling.stop),
            )
            for parent, seed_label in parents
        ]
        groups = self.policy.generate(requests, sampling) if requests else []
        return [
            [self._build_child(parent, completion, sampling.stop) for completion in completions]
            for (parent, _), completions in zip(parents, groups, strict=True)
        ]

    def _build_child(self, parent: Candidate, completion: Completion, stop: list[str]) -> Candidate:
        text = parent.text + completion.text
        child = Candidate(
            parent.example,
            parent.prompt,
            text,
            token_ids=completion.token_ids and [*(parent.token_ids or []), *completion.token_ids],
            depth=parent.depth + 1,
            token_count=parent.token_count + completion.token_count,
            new_token_count=completion.token_count,
        )
        if completion.finish_reason == "length" or child.token_count > self.sampling.max_new_tokens:
            child.finish_reason = "length"
            return child
        stop_suffix = completion.stop_suffix
        if stop_suffix is None and stop:
            # The generator cannot tell why it stopped, so an output that parses counts as finished.
            endings = [end for end in ("", stop[0]) if self._parse_trace(child, end)]
            child.text += endings[0] if endings else ""
            stop_suffix = "" if endings else stop[0]
        if stop_suffix:
            child.text += stop_suffix
            # The suffix may extend into the next step, so only the stop string is parsed.
            child.steps = self.template.steps_so_far(child.example, text + stop[0]) or parent.steps
        else:
            child.finish_reason, child.trace = "stop", self._parse_trace(child)
            child.steps = child.trace.steps_with_answer if child.trace else []
        return child

    def _parse_trace(self, candidate: Candidate, ending: str = "") -> Trace | None:
        try:
            return self.template.parse_with_evidence(candidate.example, candidate.text + ending)
        except ParseError:
            return None
