"""Splits data that came unsplit, so that no table or row is in two splits, and finds overlap."""

from collections import defaultdict
from collections.abc import Hashable

from components.contract import UserError
from components.data.source import require_split
from components.records import Evidence, Example
from components.utils.hashing import derive_seed

SPLIT_NAMES = ("train", "validation", "test", "all")


def get_row_key(row: list[str]) -> tuple[str, ...] | None:
    """Return what identifies `row` across tables, or None if it has too few cells to tell."""
    cells = tuple(sorted(filter(None, map(str.strip, row))))  # whatever the columns' order
    return cells if len(cells) > 1 else None


def list_content_keys(evidence: Evidence) -> set[Hashable]:
    """Return the keys by which `evidence` overlaps other evidence: its id and its rows."""
    rows = (row for _, table in evidence.tables_with_offsets for row in table.rows)
    return {evidence.id, *filter(None, map(get_row_key, rows))}


def count_overlapping(examples: list[Example], others: list[Example]) -> int:
    """Return how many `examples` have the evidence, or a table row, of any of `others`."""
    other_keys = set().union(*map(list_content_keys, _get_distinct_evidence(others)))
    overlapping_ids = {
        evidence.id
        for evidence in _get_distinct_evidence(examples)
        if not other_keys.isdisjoint(list_content_keys(evidence))
    }
    return sum(example.evidence_id in overlapping_ids for example in examples)


def split_by_evidence(
    examples: list[Example], split: str, test_fraction: float, seed: int, source: str
) -> list[Example]:
    """Return the `split` of `examples`. Tables that share a row go to the same split.

    About `test_fraction` of the tables are in `test`, and a tenth of the rest in `validation`.
    """
    require_split(split, SPLIT_NAMES, source)
    if split == "all":
        return examples
    evidence = sorted(_get_distinct_evidence(examples), key=lambda e: derive_seed(seed, e.id))
    groups = _group_by_shared_rows(evidence)
    if len(groups) < 2 and split == "validation":
        return []
    if len(groups) < 2:
        cause = "has one table" if len(evidence) < 2 else "has only tables that share rows"
        raise UserError(
            f"{source} {cause}, so none can be held out for testing. Add tables, or set "
            "data.train_split=all data.split=all to test on the tables that were trained on."
        )
    test_count = max(round(test_fraction * len(evidence)), min(map(len, groups)))
    test_count = min(test_count, len(evidence) - 1)
    capacities = {"test": test_count, "validation": (len(evidence) - test_count) // 10}
    selected_ids = set()
    for group in groups:
        name = next((name for name in capacities if len(group) <= capacities[name]), "train")
        if name in capacities:
            capacities[name] -= len(group)
        if name == split:
            selected_ids.update(group)
    return [example for example in examples if example.evidence_id in selected_ids]


def _get_distinct_evidence(examples: list[Example]) -> list[Evidence]:
    return list({example.evidence_id: example.evidence for example in examples}.values())


def _group_by_shared_rows(evidence: list[Evidence]) -> list[list[str]]:
    """Return the ids of each connected group of `evidence`, in order of first appearance."""
    from scipy.cluster.hierarchy import DisjointSet

    groups = DisjointSet(item.id for item in evidence)
    first_ids: dict[Hashable, str] = {}
    for item in evidence:
        for key in list_content_keys(item):
            groups.merge(item.id, first_ids.setdefault(key, item.id))
    members = defaultdict(list)
    for item in evidence:
        members[groups[item.id]].append(item.id)
    return list(members.values())
