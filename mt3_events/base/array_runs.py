"""Array steps on runs of equal keys, which is how sorted notes are grouped without a loop.

A run is a stretch of neighbours with one key. The keys `[5, 5, 7, 5]` have three.
"""

import itertools

import numpy as np


def opens_run(keys: np.ndarray) -> np.ndarray:
    """Marks the first key of each run."""
    is_first = np.ones(len(keys), bool)
    is_first[1:] = keys[1:] != keys[:-1]
    return is_first


def closes_run(keys: np.ndarray) -> np.ndarray:
    """Marks the last key of each run."""
    return opens_run(keys[::-1])[::-1]


def next_in_run(values: np.ndarray, keys: np.ndarray) -> np.ndarray:
    """Returns the value that follows each one in its run of keys, or infinity for the last."""
    return np.where(closes_run(keys), np.inf, np.roll(values, -1))


def ranges(first: np.ndarray, stop: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Joins `range(first[i], stop[i])` for all i.

    Within one range, a value and its index in the result differ by a constant. At the range's end,
    they are its stop and the sum of the lengths so far.

    Returns:
        The i of each value, and the values. For `[3, 10]` and `[5, 11]`, these are `[0, 0, 1]` and
        `[3, 4, 10]`.
    """
    lengths = stop - first
    owner = np.repeat(np.arange(len(lengths)), lengths)
    return owner, np.arange(len(owner)) + (stop - np.cumsum(lengths))[owner]


def groups(keys: np.ndarray) -> tuple[list[int], list[slice]]:
    """Returns the key of each run, and the slice that each run takes up."""
    firsts = np.flatnonzero(opens_run(keys))
    edges = [*firsts.tolist(), len(keys)]
    return keys[firsts].tolist(), list(itertools.starmap(slice, itertools.pairwise(edges)))
