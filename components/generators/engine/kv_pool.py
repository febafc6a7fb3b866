"""One tensor of keys and values for all sequences, which also caches prefixes between calls.

A slot holds one token's keys and values. A group reserves one contiguous block: its prompt, then
`max_new_tokens` slots for each sample. So a running sequence never needs more memory, and it reads
just two spans. A finished block stays cached until its slots are needed, and a later prompt that
starts with the same tokens copies them instead of computing them.
"""

from bisect import bisect_left, insort
from dataclasses import dataclass
from operator import attrgetter

from torch import Tensor

from components.models.batching import count_common_prefix

PADDING_SLOT = 0  # never allocated; padding rows read and write it


@dataclass(eq=False)
class Block:
    start: int
    size: int
    prompt_length: int
    reference_count: int  # the unfinished sequences in it


@dataclass(frozen=True)
class CachedSequence:
    token_ids: list[int]  # the block's prompt, and possibly one completion
    block: Block
    completion_start: int


get_token_ids = attrgetter("token_ids")


class KvPool:
    def __init__(self, storage: Tensor) -> None:
        """`storage` has the shape [layers, 2, key heads, slots, head size]: keys, then values."""
        self.storage = storage
        self.slot_count = storage.shape[3]
        storage[:, :, :, PADDING_SLOT] = 0
        self.clear()

    def clear(self) -> None:
        self._blocks: list[Block] = []  # sorted by `start`
        self._evictable: dict[Block, None] = {}  # the least recently used first
        self._cached: list[CachedSequence] = []  # sorted by `token_ids`

    def allocate_block(self, prompt: list[int], size: int, sequence_count: int) -> Block | None:
        """Reserve `size` slots, evicting finished blocks. Return None if they do not suffice."""
        _, source = self._find_prefix(prompt)
        if source and source.block in self._evictable:
            self._evictable[source.block] = self._evictable.pop(source.block)
        while (start := self._find_free_span(size)) is None:
            if not self._evictable:
                return None
            evicted = next(iter(self._evictable))
            del self._evictable[evicted]
            self._blocks.remove(evicted)
            self._cached = [entry for entry in self._cached if entry.block is not evicted]
        block = Block(start, size, len(prompt), sequence_count)
        insort(self._blocks, block, key=attrgetter("start"))
        return block

    def release_reference(self, block: Block) -> None:
        block.reference_count -= 1
        if not block.reference_count:
            self._evictable[block] = None

    def cache_sequence(self, token_ids: list[int], block: Block, completion_start: int) -> None:
        """Record that `block` holds the keys and values of `token_ids`."""
        insort(self._cached, CachedSequence(token_ids, block, completion_start), key=get_token_ids)

    def count_cached_tokens(self, token_ids: list[int]) -> int:
        return self._find_prefix(token_ids)[0]

    def copy_prefix(self, token_ids: list[int], block: Block) -> int:
        """Copy the longest cached prefix of `token_ids` into `block`, and return its length."""
        length, source = self._find_prefix(token_ids)
        if source:
            prompt_length = min(length, source.block.prompt_length)
            self._copy_slots(source.block.start, block.start, prompt_length)
            self._copy_slots(
                source.completion_start, block.start + prompt_length, length - prompt_length
            )
        return length

    def _copy_slots(self, source: int, destination: int, count: int) -> None:
        self.storage.narrow(3, destination, count).copy_(self.storage.narrow(3, source, count))

    def _find_prefix(self, token_ids: list[int]) -> tuple[int, CachedSequence | None]:
        """In sorted order, the longest common prefix is with one of the two neighbours."""
        index = bisect_left(self._cached, token_ids, key=get_token_ids)
        matches = [
            (count_common_prefix(token_ids, entry.token_ids), entry)
            for entry in self._cached[max(0, index - 1) : index + 1]
        ]
        return max(matches, key=lambda match: match[0], default=(0, None))

    def _find_free_span(self, size: int) -> int | None:
        start = PADDING_SLOT + 1
        for block in self._blocks:
            if block.start - start >= size:
                return start
            start = block.start + block.size
        return start if self.slot_count - start >= size else None
