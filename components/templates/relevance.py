"""Ranks rows or documents by word overlap with a question, for prompts that cannot hold all."""

import math
import re
from collections import defaultdict

from components.records import BaseEvidence


def rank_by_relevance(evidence: BaseEvidence, question: str, limit: int) -> list[int]:
    """Return the indices of the `limit` most relevant items of `evidence`, best first.

    Relevance is the summed inverse document frequency of the words shared with `question`.
    Ties go to the item nearer to either end of the list.
    """
    import numpy as np

    item_count = len(evidence.item_texts)
    inverted_index = evidence.compute_once(_build_inverted_index)
    postings = [inverted_index[word] for word in _get_words(question) if word in inverted_index]
    relevance = np.zeros(item_count)
    for indices in sorted(postings, key=len):  # a fixed order makes equal sums exactly equal
        relevance[indices] += math.log(item_count / len(indices))
    all_indices = np.arange(item_count)
    distance_to_end = np.minimum(all_indices, item_count - 1 - all_indices)
    return np.lexsort((distance_to_end, -relevance))[:limit].tolist()


def _build_inverted_index(evidence: BaseEvidence) -> dict[str, list[int]]:
    inverted_index = defaultdict(list)
    for index, text in enumerate(evidence.item_texts):
        for word in _get_words(text):
            inverted_index[word].append(index)
    return dict(inverted_index)


def _get_words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.casefold()))
