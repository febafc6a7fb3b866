"""Checks a trace about documents: its steps, their relevance to the question, and its answer."""

from components.grounding.documents.context import DocumentContext
from components.grounding.documents.relevance import check_relevance
from components.grounding.documents.steps import check_step
from components.grounding.result import FULL_OVERLAP, GroundingResult
from components.grounding.stems import get_stems, select_numbers
from components.models.nli import Classifier
from components.scorers.checks.answer import classify_question, find_missing_hop
from components.scorers.checks.claim import CONTRADICTED
from components.scorers.checks.comparison import check_choice, is_choice
from components.scorers.checks.finding import Finding, decide
from components.scorers.checks.judge_input import JudgeInput
from components.scorers.scorer import ParsedOutput
from components.text.answer_match import parse_boolean
from components.text.words import NEGATION, is_yes_no_question, tokenize_words

MIN_SENTENCE_STEMS = 4


def check_document_trace(output: ParsedOutput, classify: Classifier) -> GroundingResult:
    context, result = DocumentContext(output), GroundingResult([])
    case = context.case
    for index, step in enumerate(output.trace.steps):
        result.steps.append(claim := check_step(context, index, classify))
        hidden_count = len(set(step.citations)) - len(case.steps[index][1])
        claim.apply_penalty(
            "hidden_citation", "cites a document that it was not shown", count=hidden_count
        )
    if not any(context.sourced):
        return result.reject("no step says anything that it cites")
    is_restated = [context.answer_stems] == list(map(get_stems, context.texts))
    if (
        is_restated
        and len(context.answer_stems) >= MIN_SENTENCE_STEMS
        and not context.is_title_list()
    ):
        # The answer is the only claim. One sentence need not cover the whole question.
        result.answer.findings = list(result.steps[0].findings)
        if context.question_stems.isdisjoint(context.answer_stems):
            result.answer.add_finding(Finding("unverified", "it has no word of the question"))
        return result
    check_relevance(result.relevance, context)
    if (verdict := parse_boolean(case.answer)) is not None and is_yes_no_question(case.question):
        result.answer.add_finding(_check_verdict(case, verdict, classify))
    else:
        _check_answer(result, context)
    return result


def _check_answer(result: GroundingResult, context: DocumentContext) -> None:
    case, answer = context.case, result.answer
    stems = context.answer_stems - context.question_stems or context.answer_stems
    if is_choice(case):
        answer.add_finding(
            check_choice(case) or Finding("unverified", "the steps give no values to compare")
        )
    elif stems <= context.question_stems and not select_numbers(stems):
        answer.apply_penalty("answer_repeats_question", "the answer only repeats the question")
    elif reason := find_missing_hop(case):
        answer.apply_penalty("missing_hop", reason)
    elif stems.isdisjoint(context.derived | [*filter(None, context.sourced)][-1]):
        answer.apply_penalty("other_conclusion", "the steps go on past the answer")
    overlap = len(stems & context.derived.union(*context.sourced)) / max(len(stems), 1)
    answer.apply_penalty(
        "answer_not_derived",
        "no supported step arrives at the answer",
        1 - overlap**2 / FULL_OVERLAP,
    )
    if answer.findings:
        return
    steps = zip(result.steps, context.texts, strict=True)
    is_stated = any(
        step.finding.status == "verified" and stems <= get_stems(text) for step, text in steps
    )
    if is_stated and not answer.penalties:
        answer.add_finding(decide(True, "a verified step states it, at the end of the chain"))
    else:
        answer.add_finding(Finding("unverified", "no verified step arrives at it"))


def _check_verdict(case: JudgeInput, verdict: bool, classify: Classifier) -> Finding:
    """Check a yes or a no against the closing step, then against the cited steps."""
    last_text, last_cited = case.steps[-1]
    words = set(tokenize_words(last_text))
    is_denial = bool(NEGATION.search(last_text) or words & {"different", "differ", "only"})
    has_verdict = not last_cited and (is_denial or words & {"both", "same", "yes"})
    if has_verdict and is_denial == verdict and not NEGATION.search(case.question):
        return decide(False, "the last step gives the other verdict")
    nli = classify_question(case, classify)
    if max(nli) >= CONTRADICTED and (nli.entailment > nli.contradiction) == verdict:
        return decide(True, "the steps entail it", max(nli))
    if verdict and nli.contradiction >= CONTRADICTED:
        return decide(False, "the steps contradict it", nli.contradiction)
    return Finding("unverified", "the steps do not entail it")
