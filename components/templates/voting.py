"""Self-consistency: several outputs for one question vote by their parsed answers."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

from components.generators.generator import Completion, Generator, Request, SamplingParams
from components.records import Answer, Example, get_answer_items
from components.templates.template import Template
from components.text.tokens import tokenize

VOTE_TEMPERATURE = 0.7


@dataclass(frozen=True)
class Vote:
    winner_index: int
    confidence: float  # the fraction of all the candidates that gave the winner's answer


def vote_on_answers(
    answers: Sequence[Answer | None], weights: Sequence[float] | None = None
) -> Vote:
    """Choose the answer with the most total weight, and its candidate with the most weight.

    `weights` default to 1. A tie goes to the lower index. An answer that is None or empty has no
    vote; if no answer has one, the result is index 0 with confidence 0.
    """
    candidate_weights = weights or [1.0] * len(answers)
    groups = defaultdict(list)
    for index, answer in enumerate(answers):
        item_tokens = tuple(sorted(map(tokenize, get_answer_items(answer or ""))))
        if any(item_tokens):
            groups[item_tokens].append(index)
    if not groups:
        return Vote(0, 0.0)
    winners = max(groups.values(), key=lambda group: sum(candidate_weights[i] for i in group))
    return Vote(max(winners, key=candidate_weights.__getitem__), len(winners) / len(answers))


def generate_with_vote(
    model: Generator,
    template: Template,
    questions: Sequence[tuple[Example, Request]],
    sampling: SamplingParams,
    samples: int,
    temperature: float = VOTE_TEMPERATURE,
) -> list[tuple[Completion, float | None]]:
    """Return the winning completion of each of `questions`, and its confidence.

    The first candidate, which wins ties, is generated with `sampling`, and the other `samples` - 1
    at `temperature`. With `samples` = 1 there is no vote, and the confidence is None.
    """
    first_replies = model.generate([request for _, request in questions], sampling)
    if samples == 1:
        return [(completion, None) for (completion,) in first_replies]
    sampled_replies = model.generate(
        [replace(request, samples=samples - 1, seed=request.seed + 1) for _, request in questions],
        replace(sampling, temperature=temperature),
    )
    results: list[tuple[Completion, float | None]] = []
    for (example, _), first, sampled in zip(questions, first_replies, sampled_replies, strict=True):
        candidates = first + sampled
        # Parsing may execute a query, so each distinct text is parsed once.
        texts = [candidate.text for candidate in candidates]
        ballots = {text: template.cast_vote(example, text) for text in set(texts)}
        answers, weights = zip(*(ballots[text] for text in texts), strict=True)
        vote = vote_on_answers(answers, weights)
        results.append((candidates[vote.winner_index], vote.confidence))
    return results
