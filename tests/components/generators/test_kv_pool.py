import torch
from hypothesis import given
from hypothesis import strategies as st

from components.generators.engine.kv_pool import KvPool

token_lists = st.lists(st.integers(1, 2), min_size=1, max_size=6)


def encode_prefixes(token_ids):
    """Stand in for keys: each value identifies its token and all the tokens before it."""
    return [float("".join(map(str, token_ids[: i + 1]))) for i in range(len(token_ids))]


@given(st.lists(st.tuples(token_lists, token_lists, st.booleans()), max_size=25))
def test_copied_prefixes_are_correct_and_running_blocks_are_never_overwritten(requests):
    pool, running = KvPool(torch.zeros(1, 2, 1, 40, 1, dtype=torch.float64)), {}
    slots = pool.storage[0, 0, 0, :, 0]
    for prompt, completion, is_released in requests:
        block = pool.allocate_block(prompt, len(prompt) + 1 + len(completion), 1)
        if block is None:
            assert running
            continue
        expected, count = encode_prefixes(prompt + completion), pool.copy_prefix(prompt, block)
        assert slots[block.start : block.start + count].tolist() == expected[:count]
        values = [*expected[: len(prompt)], -1, *expected[len(prompt) :]]
        slots[block.start : block.start + block.size] = torch.tensor(values, dtype=torch.float64)
        pool.cache_sequence(prompt + completion, block, block.start + len(prompt) + 1)
        assert pool.count_cached_tokens([*prompt, *completion, 3]) == len(expected)
        if is_released:
            pool.release_reference(block)
        else:
            running[block] = values
        assert all(slots[b.start : b.start + b.size].tolist() == v for b, v in running.items())
