"""Builds the JSON that page.js displays. Its size does not grow with the length of a table."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from components.formats.predictions import ScoredPrediction
from components.records import Citation, Evidence, Example, format_answer, get_item_index
from components.reports.summary import RunSummary, is_correct

MAX_FULL_ITEMS = 200  # evidence with more rows or documents than this is abridged
PREVIEW_ITEMS = 10  # abridged evidence keeps this many items from the start of each table
MAX_CITED_ITEMS = 50  # and this many of the items that each step cites


@dataclass
class EmbeddedEvidence:
    """A table or a document set, and those of its items that the page needs."""

    index: int
    evidence: Evidence
    cited_indices: set[int] = field(default_factory=set)

    @property
    def is_abridged(self) -> bool:
        return len(self.evidence.item_texts) > MAX_FULL_ITEMS

    def add_citations(self, citations: Sequence[Citation]) -> dict[str, Any]:
        """Embed the items that `citations` point into, and return the citations for the page."""
        indices = dict.fromkeys(map(get_item_index, citations))
        kept = set(islice(indices, MAX_CITED_ITEMS if self.is_abridged else None))
        self.cited_indices |= kept
        return {
            "citations": [citation for citation in citations if get_item_index(citation) in kept],
            "omittedItemCount": len(indices) - len(kept),
        }

    def serialize(self) -> dict[str, Any]:
        """Return one section for each table, or a single section for documents."""
        if tables := self.evidence.tables_with_offsets:
            sections = [
                {"title": table.title, "headers": table.headers}
                | self._serialize_items(table.rows, offset)
                for offset, table in tables
            ]
        else:
            documents = [[d.title, d.text] for d in self.evidence.convert_to_documents().items]
            sections = [self._serialize_items(documents, 0)]
        return {"itemName": "row" if tables else "document", "sections": sections}

    def _serialize_items(self, items: Sequence[list[str]], offset: int) -> dict[str, Any]:
        all_indices = range(offset, offset + len(items))
        preview = all_indices[:PREVIEW_ITEMS] if self.is_abridged else all_indices
        indices = sorted({*preview, *filter(all_indices.__contains__, self.cited_indices)})
        return {
            "offset": offset,
            "itemCount": len(items),
            "previewCount": len(preview),
            "items": {index: items[index - offset] for index in indices},
        }


def build_viewer_data(summary: RunSummary) -> dict[str, Any]:
    predictions_by_id = defaultdict(list)
    for method, predictions in summary.predictions.items():
        for prediction in predictions:
            predictions_by_id[prediction.id].append((method, prediction))
    embedded_by_key: dict[Hashable, EmbeddedEvidence] = {}
    questions = []
    for example in summary.examples.values():
        if example.id not in predictions_by_id:
            continue
        embedded = embedded_by_key.setdefault(
            _get_evidence_key(example), EmbeddedEvidence(len(embedded_by_key), example.evidence)
        )
        outputs = [_serialize_output(m, p, embedded) for m, p in predictions_by_id[example.id]]
        questions.append(
            {
                "id": example.id,
                "question": example.question,
                "answer": format_answer(example.answer),
                "gold": embedded.add_citations(example.gold_citations or []),
                "evidenceIndex": embedded.index,
                "outputs": outputs,
            }
        )
    return {
        "methods": {name: method["overall"] for name, method in summary.methods.items()},
        "evidence": [embedded.serialize() for embedded in embedded_by_key.values()],
        "questions": questions,
    }


def _get_evidence_key(example: Example) -> Hashable:
    """`example.evidence_id` ignores titles and the order of items, both of which the page shows."""
    tables = example.evidence.tables_with_offsets
    return tuple([(table.id, table.title) for _, table in tables] or example.evidence.item_texts)


def _serialize_output(
    method: str, prediction: ScoredPrediction, embedded: EmbeddedEvidence
) -> dict[str, Any]:
    trace = prediction.trace
    return {
        "method": method,
        "text": prediction.output,
        "isCorrect": is_correct(prediction),
        "confidence": prediction.confidence,
        "trace": trace
        and {
            "plan": trace.plan or [],
            "query": trace.query,
            "steps": [{"text": s.text} | embedded.add_citations(s.citations) for s in trace.steps],
            "answer": format_answer(trace.answer),
        },
        "scores": prediction.scores,
        "reasons": prediction.reasons,
        "stepResults": prediction.by_step,
        "searchStepResults": prediction.step_scores,
        "visibleIndices": prediction.visible_indices,
    }
