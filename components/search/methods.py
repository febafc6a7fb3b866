"""The methods that select one output from N candidates. Each batches all of its questions."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

from components.contract import PositiveInt
from components.scorers.scorer import ParsedOutput, ScoreBatch, score_parsed_outputs
from components.search.tree import Beams, Candidate, SearchTree
from components.templates.voting import vote_on_answers


@dataclass
class SearchResult:
    selected: Candidate
    generated: list[Candidate]  # every candidate that the search generated for this question


class Method:
    needs_step_scores: ClassVar[bool] = True
    is_stepwise: ClassVar[bool] = False

    def select_sizes(self, sizes: list[int]) -> list[int]:
        """Return the values of N to run at, given the configured `sizes`."""
        return sizes

    def pick(
        self, tree: SearchTree, roots: Sequence[Candidate], n: int, max_n: int
    ) -> list[SearchResult]:
        """Return a result for each of `roots`. A smaller `n` may reuse the samples of `max_n`."""
        raise NotImplementedError


class Greedy(Method):
    version = 1
    needs_step_scores = False

    def select_sizes(self, sizes: list[int]) -> list[int]:
        return [1]

    def pick(
        self, tree: SearchTree, roots: Sequence[Candidate], n: int, max_n: int
    ) -> list[SearchResult]:
        return [SearchResult(candidate, [candidate]) for candidate in tree.decode_greedily(roots)]


class SampleSelection(Method):
    """Selects among the first N complete samples, and always a parsed one if there is any."""

    def pick(
        self, tree: SearchTree, roots: Sequence[Candidate], n: int, max_n: int
    ) -> list[SearchResult]:
        sample_groups = tree.sample_completions(roots, max_n)
        if self.needs_step_scores:
            tree.score_steps(candidate for samples in sample_groups for candidate in samples)
        results = []
        for samples in sample_groups:
            parsed = [candidate for candidate in samples[:n] if candidate.trace]
            selected = self.select_candidate(tree, parsed) if parsed else samples[0]
            results.append(SearchResult(selected, samples[:n]))
        return results

    def select_candidate(self, tree: SearchTree, candidates: list[Candidate]) -> Candidate:
        raise NotImplementedError


def _select_by_vote(candidates: list[Candidate], weights: list[float] | None = None) -> Candidate:
    answers = [candidate.trace.answer if candidate.trace else None for candidate in candidates]
    return candidates[vote_on_answers(answers, weights).winner_index]


class MajorityVote(SampleSelection):
    version = 1
    needs_step_scores = False

    def select_candidate(self, tree: SearchTree, candidates: list[Candidate]) -> Candidate:
        return _select_by_vote(candidates)


@dataclass
class BestOfN(SampleSelection):
    version = 1

    weighted: bool = False  # sums the scores of the candidates that give each answer

    def select_candidate(self, tree: SearchTree, candidates: list[Candidate]) -> Candidate:
        if self.weighted:
            return _select_by_vote(candidates, list(map(tree.get_score, candidates)))
        return max(candidates, key=tree.get_score)


@dataclass
class BestPossible(SampleSelection):
    """Selects by the gold answer, which is the upper bound for any selection from the samples."""

    version = 1
    needs_step_scores = False

    measure: ScoreBatch

    def select_candidate(self, tree: SearchTree, candidates: list[Candidate]) -> Candidate:
        outputs = [ParsedOutput(c.example, c.text, c.trace) for c in candidates if c.trace]
        rows = score_parsed_outputs({"gold": self.measure}, outputs)
        values = [row["gold"].value or 0 for row in rows]
        return candidates[values.index(max(values))]


@dataclass
class TreeSearch(Method):
    is_stepwise = True

    width: PositiveInt = 4

    def select_sizes(self, sizes: list[int]) -> list[int]:
        return [n for n in sizes if n % self.width == 0]

    def pick(
        self, tree: SearchTree, roots: Sequence[Candidate], n: int, max_n: int
    ) -> list[SearchResult]:
        beam_count = n // self.width
        beams = {root.example.id: [(root, i) for i in range(beam_count)] for root in roots}
        generated: dict[str, list[Candidate]] = {example_id: [] for example_id in beams}
        while parents := [beam for example_beams in beams.values() for beam in example_beams]:
            sibling_groups = tree.sample_next_steps(parents, self.width)
            tree.score_steps(child for siblings in sibling_groups for child in siblings)
            remaining_groups = iter(sibling_groups)
            for example_id, example_beams in beams.items():
                children = {index: next(remaining_groups) for _, index in example_beams}
                generated[example_id] += [c for siblings in children.values() for c in siblings]
                beams[example_id] = self.select_beams(tree, children, beam_count)

        def rank_candidate(candidate: Candidate) -> tuple[bool, bool, float]:
            return bool(candidate.trace), bool(candidate.finish_reason), tree.get_score(candidate)

        return [
            SearchResult(max(candidates, key=rank_candidate), candidates)
            for candidates in generated.values()
        ]

    def select_beams(
        self, tree: SearchTree, children: dict[int, list[Candidate]], beam_count: int
    ) -> Beams:
        """Return the unfinished candidates to extend next, from `children` by beam index."""
        raise NotImplementedError


class Beam(TreeSearch):
    """Keeps the best N / `width` distinct unfinished candidates at each depth."""

    version = 1

    def select_beams(
        self, tree: SearchTree, children: dict[int, list[Candidate]], beam_count: int
    ) -> Beams:
        unfinished = {
            c.text: c for siblings in children.values() for c in siblings if not c.finish_reason
        }
        ranked = sorted(unfinished.values(), key=tree.get_score, reverse=True)
        return [(ranked[index % len(ranked)], index) for index in range(beam_count) if ranked]


class Dvts(TreeSearch):
    """Runs N / `width` independent trees, each of which follows the best of its next steps."""

    version = 1

    def select_beams(
        self, tree: SearchTree, children: dict[int, list[Candidate]], beam_count: int
    ) -> Beams:
        best = {index: max(siblings, key=tree.get_score) for index, siblings in children.items()}
        return [(child, index) for index, child in best.items() if not child.finish_reason]
