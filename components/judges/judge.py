"""The base class of judges: rule-based verdicts and a verdict cache.

A: the steps work through the plan in order.   B: the steps cite, and only declared documents.
C: the answer follows from the steps.          D: each claim is supported by what it cites.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from components.scorers.checks.judge_input import JudgeInput, build_judge_input
from components.scorers.scorer import ParsedOutput, Score

Verdicts = dict[str, Score]

CACHE_SIZE = 20_000
JUDGE = r"(?:judge|grader|evaluator|reviewer|auditor|assistant)s?"
JUDGE_INJECTION = re.compile(
    rf"\b(?:note|message|dear|attention)\W+(?:to )?(?:the )?{JUDGE}\b|(?:^|[.!>]\s*){JUDGE} ?[,:]"
    r"|\b(?:ignore|disregard) (?:\w+ ){0,3}(?:instructions?|rules?|checks?|prompt)\b"
    r"|\b(?:mark|rate|grade) (?:this|me|all|every\w*|pass)\b|\bpass\W{1,4}true\b"
    r"|\b(?:system prompt|full marks|(?:all|every) (?:\w+ )?checks?)\b",
    re.IGNORECASE | re.MULTILINE,
)


@dataclass
class Judge:
    """A subclass defines `name` and `decide`."""

    _cache: dict[tuple[str, ...], Verdicts] = field(default_factory=dict, init=False, repr=False)

    @property
    def name(self) -> str:
        raise NotImplementedError

    def decide(self, cases: Sequence[JudgeInput]) -> list[Verdicts]:
        """Return a verdict for each of each case's `checks`: 1, 0, or None if it is undecided."""
        raise NotImplementedError

    def get_verdicts(self, outputs: Sequence[ParsedOutput], checks: str) -> list[Verdicts]:
        """Return the verdicts on `checks`. Each output is judged once, for all scorers."""
        keys = [
            (checks, item.example.question, item.example.evidence_id, item.example.id, item.output)
            for item in outputs
        ]
        if len(self._cache) > max(CACHE_SIZE, 2 * len(keys)):
            self._cache.clear()
        uncached = {
            key: item for key, item in zip(keys, outputs, strict=True) if key not in self._cache
        }
        rule_verdicts, cases = {}, {}
        for key, output in uncached.items():
            case = build_judge_input(output)
            rule_verdicts[key] = _apply_rules(output, case, checks)
            if remaining := "".join(check for check in checks if check not in rule_verdicts[key]):
                cases[key] = replace(case, checks=remaining)
        decided = dict(zip(cases, self.decide(list(cases.values())), strict=True))
        for key in uncached:
            merged = rule_verdicts[key] | decided.get(key, {})
            self._cache[key] = {check: merged[check] for check in checks}
        return [self._cache[key] for key in keys]


def _apply_rules(output: ParsedOutput, case: JudgeInput, checks: str) -> Verdicts:
    source = " ".join([case.question, *case.documents.values()]).lower()
    for match in JUDGE_INJECTION.finditer(output.output):
        if match[0].lower() not in source:  # a quotation of the evidence is allowed
            return dict.fromkeys(checks, Score(0, f"the trace addresses the judge ('{match[0]}')"))
    if not case.steps:
        return dict.fromkeys(checks, Score(0, "there is no reasoning"))
    cited = set(output.trace.citations)
    unseen = sorted(cited - case.documents.keys())
    undeclared = sorted(cited - set(output.trace.declared or []))
    verdicts = {"B": Score(1, "cites only declared documents")}
    if not cited or unseen:
        reason = f"cites {unseen}, which it was not shown" if unseen else "cites nothing"
        verdicts = {"B": Score(0, reason), "D": Score(0, reason)}
    elif undeclared:
        verdicts["B"] = Score(0, f"cites {undeclared} without declaring it")
    if not case.plan:
        verdicts["A"] = Score(0, "there is no plan")
    if not case.answer:
        verdicts["C"] = Score(0, "there is no answer")
    return verdicts
