"""The benchmarks' official metrics. Each scores only the examples whose source is in `sources`."""

import re
import string
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from components.records import Example, Trace, format_answer, get_answer_items
from components.scorers.answer import format_comparison
from components.scorers.denotation import is_same_denotation
from components.scorers.scorer import ParsedOutput, Score, Scorer
from components.text.answer_match import compute_token_f1, get_accepted_answers, parse_boolean

CLOSED_ANSWERS = [["yes"], ["no"], ["noanswer"]]


@dataclass
class BenchmarkScorer(Scorer):
    sources: list[str]

    def applies(self, example: Example) -> bool:
        return example.source in self.sources


@dataclass
class FirstThatApplies(Scorer):
    """Scores each example with the first of `scorers` that applies to it."""

    version = 1

    scorers: list[Scorer]

    def applies(self, example: Example) -> bool:
        return any(scorer.applies(example) for scorer in self.scorers)

    def score(self, example: Example, trace: Trace) -> Score:
        return next(s for s in self.scorers if s.applies(example)).score(example, trace)


class Denotation(BenchmarkScorer):
    version = 1

    def score(self, example: Example, trace: Trace) -> Score:
        gold = get_answer_items(example.answer)
        canonical = example.metadata.get("target_canon", gold)
        return Score(
            is_same_denotation(trace.answer, gold, canonical), format_comparison(example, trace)
        )


class Verdict(BenchmarkScorer):
    version = 1

    def score(self, example: Example, trace: Trace) -> Score:
        is_correct = parse_boolean(format_answer(trace.answer)) == (example.answer == "entailed")
        return Score(is_correct, format_comparison(example, trace))


class Bleu(BenchmarkScorer):
    """SacreBLEU scaled to [0, 1]: sentence BLEU, and the corpus BLEU that FeTaQA reports."""

    version = 1

    def score(self, example: Example, trace: Trace) -> Score:
        import sacrebleu

        bleu = sacrebleu.sentence_bleu(format_answer(trace.answer), [format_answer(example.answer)])
        return Score(min(bleu.score / 100, 1), str(bleu))

    def corpus_scores(self, outputs: Sequence[ParsedOutput]) -> dict[str, float]:
        import sacrebleu

        predicted = [format_answer(output.trace.answer) for output in outputs]
        gold = [format_answer(output.example.answer) for output in outputs]
        return {
            "corpus_bleu": min(sacrebleu.corpus_bleu(predicted, [gold], force=True).score / 100, 1)
        }


def compute_rouge(variant: str, gold: str, predicted: str) -> Any:
    from rouge_score import rouge_scorer, tokenizers

    scorer = rouge_scorer.RougeScorer([variant], tokenizer=tokenizers.DefaultTokenizer())
    return scorer.score(gold, predicted)[variant]


@dataclass
class Rouge(BenchmarkScorer):
    version = 1

    variant: Literal["rouge1", "rouge2", "rougeL"]

    def score(self, example: Example, trace: Trace) -> Score:
        rouge = compute_rouge(
            self.variant, format_answer(example.answer), format_answer(trace.answer)
        )
        return Score(rouge.fmeasure, f"precision {rouge.precision:.2f}, recall {rouge.recall:.2f}")


def tokenize_official(text: str) -> list[str]:
    """Tokenize `text` as the multi-hop benchmarks do: punctuation is removed, so -5 equals 5."""
    stripped = text.lower().translate(str.maketrans("", "", string.punctuation))
    return re.sub(r"\b(an?|the)\b", " ", stripped).split()


class OfficialExactMatch(BenchmarkScorer):
    version = 1

    def score(self, example: Example, trace: Trace) -> Score:
        accepted = [
            tokenize_official(format_answer(gold)) for gold in get_accepted_answers(example)
        ]
        return Score(
            tokenize_official(format_answer(trace.answer)) in accepted,
            format_comparison(example, trace),
        )


@dataclass
class OfficialF1(BenchmarkScorer):
    version = 1

    all_or_nothing_on_yes_no: list[str]  # the sources that give yes and no no partial credit

    def score(self, example: Example, trace: Trace) -> Score:
        predicted = tokenize_official(format_answer(trace.answer))
        is_strict = example.source in self.all_or_nothing_on_yes_no
        values = []
        for answer in get_accepted_answers(example):
            gold = tokenize_official(format_answer(answer))
            if is_strict and (predicted in CLOSED_ANSWERS or gold in CLOSED_ANSWERS):
                values.append(float(predicted == gold))
            else:
                values.append(compute_token_f1(Counter(predicted), Counter(gold)))
        return Score(max(values), format_comparison(example, trace))
