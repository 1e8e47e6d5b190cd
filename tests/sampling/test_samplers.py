import itertools
import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import mt3_events as me
from mt3_events.sampling import RandomBatchSampler, TokenBudgetSampler, bucket_lengths

LENGTHS = np.random.default_rng(0).integers(0, 50, 300)
LENGTH_LISTS = st.lists(st.integers(0, 30), min_size=4, max_size=80)
pytestmark = pytest.mark.filterwarnings("ignore:.*sit this epoch out")


def hosts(lengths, budget, count):
    return [
        TokenBudgetSampler(lengths, budget, num_shards=count, shard_index=i) for i in range(count)
    ]


def flat(batches):
    return sorted(itertools.chain.from_iterable(batches))


def take(sampler, count):
    return list(itertools.islice(itertools.chain.from_iterable(itertools.repeat(sampler)), count))


@given(LENGTH_LISTS, st.integers(30, 200), st.integers(1, 4))
def test_each_example_comes_once_within_the_budget(lengths, budget, count):
    samplers = hosts(lengths, budget, count)
    size = len(samplers[0])
    left = samplers[0].num_left_over
    epochs = list(map(list, samplers))
    batches = [batch for epoch in epochs for batch in epoch]
    assert {len(epoch) for epoch in epochs} == {size}
    assert all(len(batch) * max(lengths[i] for i in batch) <= budget for batch in batches)
    assert len(set(flat(batches))) == len(flat(batches)) == len(lengths) - left
    assert left == 0 or len(batches) + count > len(lengths)


def test_the_order_changes_and_nothing_else_does():
    lengths = LENGTHS.copy()
    global_state = np.random.get_state()  # noqa: NPY002
    sampler = TokenBudgetSampler(lengths, 200, 1)
    first = list(sampler)
    second = list(sampler)
    assert first != second
    assert first == list(TokenBudgetSampler(LENGTHS.tolist(), 200, 1))
    assert sum(len(batch) * LENGTHS[batch].max() for batch in first) < 1.05 * LENGTHS.sum()
    assert (lengths == LENGTHS).all()
    np.testing.assert_equal(np.random.get_state(), global_state)  # noqa: NPY002


def test_an_example_over_the_budget():
    with pytest.raises(me.InputError, match="Example 1 has 11 tokens"):
        TokenBudgetSampler([5, 11], 10)
    sampler = TokenBudgetSampler([5, 11], 10, skip_too_long=True)
    assert (list(sampler), sampler.num_skipped) == ([[0]], 1)


@given(st.integers(0, 100))
def test_resuming(steps):
    sampler = TokenBudgetSampler(LENGTHS, 200, 3)
    resumed = TokenBudgetSampler(LENGTHS, 200)
    take(sampler, steps)
    resumed.load_state_dict(json.loads(json.dumps(sampler.state_dict())))
    assert take(resumed, 60) == take(sampler, 60)


def test_resuming_after_a_loader_has_read_into_the_end():
    sampler = TokenBudgetSampler(LENGTHS, 200)
    resumed = TokenBudgetSampler(LENGTHS, 200)
    batches = list(sampler)
    resumed.load_state_dict(sampler.state_dict(consumed=len(batches) - 2))
    assert list(resumed) == batches[-2:]


@given(
    st.lists(
        st.tuples(st.integers(150, 400), st.integers(1, 3), st.integers(0, 2)),
        min_size=1,
        max_size=3,
    )
)
def test_rebatching_gives_the_unseen(stages):
    seen = []
    state = None
    for budget, count, steps in [*stages, (333, 2, None)]:
        for sampler in hosts(LENGTHS, budget, count):
            if state:
                sampler.load_state_dict(state, rebatch=True)
            seen += itertools.islice(sampler, steps)
        state = sampler.state_dict()
    assert flat(seen) == list(range(300))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"data": TokenBudgetSampler(LENGTHS[::-1], 200).state_dict()["data"]}, "other data"),
        ({"stages": [[100, 1, 3]]}, "rebatch=True"),
        ({"stages": []}, "no state"),
        ({"format_version": 2}, "upgrade"),
    ],
)
def test_other_states_are_refused(change, message):
    sampler = TokenBudgetSampler(LENGTHS, 200)
    with pytest.raises(me.InputError, match=message):
        sampler.load_state_dict(sampler.state_dict() | change)


def test_batches_of_one_size():
    assert sorted(map(len, RandomBatchSampler(10, 4))) == [2, 4, 4]
    samplers = [
        RandomBatchSampler(19, 4, num_shards=2, shard_index=i, drop_last=True) for i in (0, 1)
    ]
    batches = [batch for sampler in samplers for batch in sampler]
    assert (list(map(len, batches)), len(set(flat(batches)))) == ([4] * 4, 16)
    assert samplers[0].num_left_over == 3


@pytest.mark.parametrize("workers", [0, 2])
def test_with_a_data_loader(workers):
    data = pytest.importorskip("torch.utils.data", reason="PyTorch is absent")

    def loader(sampler):
        return data.DataLoader(
            range(300), batch_sampler=sampler, num_workers=workers, collate_fn=list
        )

    sampler = TokenBudgetSampler(LENGTHS, 200)
    resumed = TokenBudgetSampler(LENGTHS, 200)
    used = list(itertools.islice(loader(sampler), 5))
    resumed.load_state_dict(sampler.state_dict(consumed=5))
    assert used + list(loader(resumed)) == list(TokenBudgetSampler(LENGTHS, 200))


@given(st.lists(st.integers(1, 12), min_size=1, max_size=20), st.integers(1, 3))
def test_buckets_leave_the_least_padding(lengths, count):
    def cost(ends):
        return sum(min(end for end in ends if end >= length) for length in lengths)

    others = itertools.combinations_with_replacement(set(lengths), count - 1)
    buckets = bucket_lengths(lengths, count)
    assert len(buckets) <= count
    assert bucket_lengths(lengths, count, longest=7)[-1] == 7
    assert cost(buckets) == min(cost([*ends, max(lengths)]) for ends in others)
