"""Seeded orders of indices."""

import numbers
from collections.abc import Sequence

import numpy as np

from mt3_events.base.errors import InputError

# The most indices that a view may hold: 4 GB of them.
MAX_ITEMS = 500_000_000
_STRATEGIES = ("first_exhausted", "all_exhausted")
# Few enough for a block's arrays to stay in the processor's cache.
_DRAWS_PER_BLOCK = 2**15


def check_seed(seed: int) -> None:
    """Raises InputError unless the seed is a whole number from 0."""
    if not isinstance(seed, numbers.Integral) or int(seed) < 0:
        raise InputError(f"The seed is {seed!r}; use a whole number from 0")


def generator(seed: int, *stream: int) -> np.random.RandomState:
    """Returns a random generator for a seed, and another one for each `stream`, such as an epoch.

    It is a RandomState because saved states rely on its draws, which NumPy promises not to change.
    """
    check_seed(seed)
    return np.random.RandomState(np.random.PCG64([seed, *stream]))


def interleaved(
    sizes: np.ndarray, weights: Sequence[float] | None, seed: int, strategy: str
) -> np.ndarray:
    """Returns the order of `views.interleave`, as indices into its sources put end to end."""
    if strategy not in _STRATEGIES:
        raise InputError(f"stopping_strategy is {strategy!r}; use {' or '.join(_STRATEGIES)}")
    until_all = strategy == "all_exhausted"
    shares = _checked_shares(weights, sizes)
    used = np.flatnonzero(shares)
    if not sizes[used].all():
        raise InputError(f"Source {used[sizes[used].argmin()]} is empty; leave it out")

    draws_to_exhaust = sizes[used] / shares[used]
    expected_items = draws_to_exhaust.max() if until_all else draws_to_exhaust.min()
    if expected_items > MAX_ITEMS:
        raise InputError(
            f"This gives about {expected_items:.3g} items, past the limit of {MAX_ITEMS:,}"
        )

    starts = np.cumsum(sizes) - sizes
    if weights is None:
        # A row for each round, in which every source gives its next item.
        rounds = np.arange(sizes.max() if until_all else sizes.min())
        return (rounds[:, None] % sizes + starts).ravel()
    check_seed(seed)
    rng = np.random.default_rng(seed)
    return _draw_at_random(sizes[used], starts[used], shares[used], rng, until_all)


def _checked_shares(weights: Sequence[float] | None, sizes: np.ndarray) -> np.ndarray:
    """Returns each source's probability. Without weights, all are equal."""
    shares = np.ones(len(sizes)) if weights is None else np.array(weights)
    if shares.shape != sizes.shape or not ((shares >= 0).all() and 0 < shares.sum() < np.inf):
        raise InputError(
            f"Expected a source, and a probability from 0 for each, not all 0; got {len(sizes)} "
            f"sources and {weights}"
        )
    return shares / shares.sum()


def _draw_at_random(
    sizes: np.ndarray,
    starts: np.ndarray,
    shares: np.ndarray,
    rng: np.random.Generator,
    until_all: bool,
) -> np.ndarray:
    """Draws a source for each place and takes its next item, until one or all are used up.

    This equals a loop over `rng.choice`, which looks up uniform draws in the cumulative shares,
    however many it makes at once. So each source takes the draws in its own interval, and numbers
    them.
    """
    cumulative_shares = np.cumsum(shares)
    upper_bounds = cumulative_shares / cumulative_shares[-1]
    num_to_exhaust = len(sizes) if until_all else 1
    num_taken = [0] * len(sizes)
    # For each source that is used up: the length of the order up to its last item.
    exhausted_after: list[int] = []
    blocks: list[np.ndarray] = []

    while len(exhausted_after) < num_to_exhaust:
        draws = rng.random(_DRAWS_PER_BLOCK)
        block = np.empty(_DRAWS_PER_BLOCK, np.int64)
        below_previous_bound = np.zeros(_DRAWS_PER_BLOCK, bool)
        for source, (size, start) in enumerate(zip(sizes.tolist(), starts.tolist(), strict=True)):
            below_bound = draws < upper_bounds[source]
            places = np.flatnonzero(below_bound ^ below_previous_bound)
            below_previous_bound = below_bound
            block[places] = _next_items(start, size, num_taken[source], len(places))
            num_left = size - num_taken[source]
            if 0 < num_left <= len(places):
                exhausted_after.append(len(blocks) * _DRAWS_PER_BLOCK + places[num_left - 1] + 1)
            num_taken[source] += len(places)
        blocks.append(block)

    length = max(exhausted_after) if until_all else min(exhausted_after)
    return np.concatenate(blocks)[:length]


def _next_items(start: int, size: int, num_taken: int, count: int) -> np.ndarray:
    """Returns a source's next `count` indices. After its last, it begins again at `start`."""
    first = num_taken % size
    if first + count <= size:  # The usual case, which saves a slow division of every index.
        return np.arange(start + first, start + first + count)
    return np.arange(first, first + count) % size + start
