"""The removal audit: does clearing the cited evidence change the answer more than a control?"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from components.contract import Metrics, Stage, Workspace
from components.formats.predictions import read_outputs
from components.generators.generator import Generator, Request, SamplingParams
from components.records import BaseEvidence, Citation, Example, get_item_index
from components.scorers.scorer import ParsedOutput, Score
from components.templates.template import Prompt, Template
from components.text.answer_match import is_exact_match
from components.utils.files import read_jsonl, write_jsonl
from components.utils.hashing import create_rng

AUDIT_FILE = "audit.jsonl"


@dataclass
class Removal(Stage):
    """The control clears as many uncited cells or documents, chosen at random.

    An output is skipped if it does not parse, cites nothing, or cites over half of its prompt.
    """

    version = 1

    model: Generator
    template: Template
    sampling: SamplingParams

    def preflight(self) -> None:
        self.model.check_sampling(self.sampling)

    def run(
        self, workspace: Workspace, examples: Path, outputs: Path, weights: Path | None = None
    ) -> Metrics:
        examples_by_id = {example.id: example for example in self.template.read_examples(examples)}
        predictions = read_outputs(outputs)
        variants, requests = [], []
        for prediction in predictions:
            example = examples_by_id[prediction.id]
            indices = prediction.visible_indices or range(len(example.evidence.item_texts))
            parsed = ParsedOutput.parse(self.template, example, prediction.output, indices)
            for variant in _build_variants(parsed, indices):
                variants.append(variant)
                requests.append(self._build_request(variant, indices))
        greedy = replace(self.sampling, temperature=0.0)  # so that only the evidence differs
        replies = self.model.with_checkpoint(weights).generate(requests, greedy)
        reruns = [
            ParsedOutput.parse(self.template, variant, completion.text)
            for variant, (completion,) in zip(variants, replies, strict=True)
        ]
        audits = [
            {"id": cited.example.id, "scores": _compute_scores(cited, control)}
            for cited, control in zip(reruns[::2], reruns[1::2], strict=True)
        ]
        write_jsonl(workspace.output_directory / AUDIT_FILE, audits)
        return {"tested": len(audits), "skipped": len(predictions) - len(audits)}

    def _build_request(self, example: Example, visible_indices: Sequence[int]) -> Request:
        messages = self.template.build_messages(example, visible_indices)
        is_truncated = len(visible_indices) < len(example.evidence.item_texts)
        prompt = Prompt(messages, visible_indices, is_truncated)
        return self.template.build_request(example, prompt)


def read_audit_scores(directory: Path) -> dict[str, dict[str, Score]]:
    """Return the scores that `Removal` stored in `directory`, by example id."""
    return {
        record["id"]: {name: Score(*values) for name, values in record["scores"].items()}
        for _, record in read_jsonl(directory / AUDIT_FILE)
    }


def _build_variants(parsed: ParsedOutput, visible_indices: Sequence[int]) -> list[Example]:
    """Return the example without its cited evidence, and the control; or neither, to skip it.

    The expected answer of both is `parsed.trace.answer`.
    """
    if parsed.error is not None:
        return []
    example, index_set = parsed.example, set(visible_indices)
    all_citations = example.evidence.compute_once(_list_citations)
    visible = [citation for citation in all_citations if get_item_index(citation) in index_set]
    cited = set(parsed.trace.citations).intersection(visible)
    uncited = [citation for citation in visible if citation not in cited]
    if not 0 < len(cited) <= len(uncited):
        return []
    control = set(create_rng(example.id).sample(uncited, len(cited)))
    baseline = replace(example, answer=parsed.trace.answer, aliases=[])
    return [
        replace(baseline, evidence=example.evidence.clear_citations(citations))
        for citations in (cited, control)
    ]


def _list_citations(evidence: BaseEvidence) -> list[Citation]:
    return evidence.list_citations()


def _compute_scores(cited: ParsedOutput, control: ParsedOutput) -> dict[str, tuple[float, str]]:
    cited_change, control_change = (
        float(rerun.error is not None or not is_exact_match(rerun.trace.answer, rerun.example))
        for rerun in (cited, control)
    )
    cited_answer, control_answer = (
        f"'{rerun.trace.answer}'" if rerun.error is None else "unreadable"
        for rerun in (cited, control)
    )
    return {
        "removal_cited": (cited_change, f"without what it cites, the answer is {cited_answer}"),
        "removal_control": (control_change, f"without as much else, it is {control_answer}"),
        "removal_gap": (cited_change - control_change, "the first less the second"),
    }
