"""Seeded orders of indices."""

import numbers
from collections.abc import Sequence

import numpy as np

from mt3_events.base.errors import InputError

MAX_ITEMS = 500_000_000
_STRATEGIES = ("first_exhausted", "all_exhausted")
_BLOCK = 1 << 15


def generator(seed: int, *more: int) -> np.random.RandomState:
    """NumPy promises never to change this one's stream, on which saved states rely."""
    _check_seed(seed)
    return np.random.RandomState(np.random.PCG64([seed, *more]))


def interleaved(
    sizes: np.ndarray, weights: Sequence[float] | None, seed: int, strategy: str
) -> np.ndarray:
    """Returns indices into the concatenation of sources of these sizes."""
    if strategy not in _STRATEGIES:
        raise InputError(f"stopping_strategy is {strategy!r}; use {' or '.join(_STRATEGIES)}")
    shares = np.ones(len(sizes)) if weights is None else np.array(weights)
    if shares.shape != sizes.shape or not ((shares >= 0).all() and 0 < shares.sum() < np.inf):
        raise InputError(
            f"Expected a source, and a probability from 0 for each, not all 0; got {len(sizes)} "
            f"sources and {weights}"
        )
    used, shares = np.flatnonzero(shares), shares / shares.sum()
    if not sizes[used].all():
        raise InputError(f"Source {used[sizes[used].argmin()]} is empty; leave it out")
    pick = min if strategy == _STRATEGIES[0] else max
    if (expected := pick(sizes[used] / shares[used])) > MAX_ITEMS:
        raise InputError(f"This gives about {expected:.3g} items, past the limit of {MAX_ITEMS:,}")
    starts = np.cumsum(sizes) - sizes
    if weights is None:
        return (np.arange(pick(sizes))[:, None] % sizes + starts).ravel()
    _check_seed(seed)
    return _drawn(sizes[used], starts[used], shares[used], np.random.default_rng(seed), pick is max)


def _drawn(
    sizes: np.ndarray, starts: np.ndarray, shares: np.ndarray, rng: np.random.Generator, every: bool
) -> np.ndarray:
    """`rng.choice` looks up uniform draws in the cumulative shares, however many it makes at once.

    So each source takes the draws in its own interval, and numbers them.
    """
    bounds = np.cumsum(shares) / np.cumsum(shares)[-1]
    taken, ends, blocks = [0] * len(sizes), list[int](), list[np.ndarray]()
    while len(ends) < (len(sizes) if every else 1):
        draws, block = rng.random(_BLOCK), np.empty(_BLOCK, np.int64)
        before = np.zeros(_BLOCK, bool)
        for source, (size, start) in enumerate(zip(sizes.tolist(), starts.tolist(), strict=True)):
            below = draws < bounds[source]
            places, before = np.flatnonzero(below ^ before), below
            first = taken[source] % size
            items = np.arange(start + first, start + first + len(places))
            block[places] = items if first + len(places) <= size else (items - start) % size + start
            if taken[source] < size <= taken[source] + len(places):
                ends.append(len(blocks) * _BLOCK + places[size - taken[source] - 1] + 1)
            taken[source] += len(places)
        blocks.append(block)
    return np.concatenate(blocks)[: max(ends) if every else min(ends)]


def _check_seed(seed: int) -> None:
    if not isinstance(seed, numbers.Integral) or int(seed) < 0:
        raise InputError(f"The seed is {seed!r}; use a whole number from 0")
