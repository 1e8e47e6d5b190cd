"""Array steps on runs of equal keys, which is how sorted notes are grouped without a loop."""

import numpy as np


def opens_run(keys: np.ndarray) -> np.ndarray:
    """Marks each key that differs from the one before it."""
    opens = np.ones(len(keys), bool)
    opens[1:] = keys[1:] != keys[:-1]
    return opens


def closes_run(keys: np.ndarray) -> np.ndarray:
    """Marks each key that differs from the one after it."""
    return opens_run(keys[::-1])[::-1]


def next_in_run(values: np.ndarray, keys: np.ndarray) -> np.ndarray:
    """Returns the value that follows each one in its run, or infinity."""
    return np.where(closes_run(keys), np.inf, np.roll(values, -1))


def ranges(first: np.ndarray, stop: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Joins `range(first[i], stop[i])` for all i. Returns each value's i, and the values."""
    counts = stop - first
    owner = np.repeat(np.arange(len(counts)), counts)
    return owner, np.arange(len(owner)) + (stop - np.cumsum(counts))[owner]


def groups(keys: np.ndarray) -> tuple[list[int], list[slice]]:
    """Returns the key of each run, and its rows."""
    first = np.flatnonzero(opens_run(keys))
    edges = [*first.tolist(), len(keys)]
    return keys[first].tolist(), list(map(slice, edges, edges[1:]))
