"""Orders SFT's examples so that those that share a prompt prefix stay in the same batch."""

from collections.abc import Callable, Iterator, Sequence
from itertools import chain, groupby

from components.utils.hashing import create_rng


class GroupSampler:
    """Yields row indices. Consecutive rows with equal `group_ids` stay adjacent.

    The first epoch uses the given order, and each later epoch shuffles the groups by `seed`.
    """

    def __init__(self, group_ids: Sequence[str], seed: int, get_epoch: Callable[[], int]) -> None:
        indices = range(len(group_ids))
        self._groups = [list(group) for _, group in groupby(indices, group_ids.__getitem__)]
        self._seed = seed
        self._get_epoch = get_epoch

    def __len__(self) -> int:
        return sum(map(len, self._groups))

    def __iter__(self) -> Iterator[int]:
        groups = list(self._groups)
        if epoch := self._get_epoch():
            create_rng("sft groups", self._seed, epoch).shuffle(groups)
        return chain.from_iterable(groups)
