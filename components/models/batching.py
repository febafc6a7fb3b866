"""Batches of similar length, which need little padding, and common prefixes of token lists."""

from collections.abc import Iterator, Sequence
from itertools import compress, count
from operator import ne


def batch_by_length(
    lengths: Sequence[int], max_tokens: int, max_size: int | None = None
) -> Iterator[list[int]]:
    """Yield batches of indices into `lengths`, each within `max_tokens` once it is padded.

    The longest inputs come first, so that a lack of memory shows at once.
    """
    order = sorted(range(len(lengths)), key=lambda index: -lengths[index])
    start = 0
    while start < len(order):
        size = max(1, min(max_tokens // lengths[order[start]], max_size or len(order)))
        yield order[start : start + size]
        start += size


def count_common_prefix(first: Sequence[int], second: Sequence[int]) -> int:
    return next(compress(count(), map(ne, first, second)), min(len(first), len(second)))
