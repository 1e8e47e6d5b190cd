"""Hashes of all windows, and exact groups of equal items from their hashes."""

from collections.abc import Callable

import numpy as np

from mt3_events.base import array_runs

MIX = np.uint64(0x9E3779B97F4A7C15)
_FACTORS = np.random.RandomState(0).randint(2**29, size=40).astype(np.uint32) * 8 + 3


def window_hashes(symbols: np.ndarray, length: int) -> np.ndarray:
    """Returns a uint64 for each window, which depends on the values and not on their type.

    A window's hash joins those of its two halves, so the work grows with the length's logarithm.
    """
    hashes = symbols.astype(np.uint32)
    if symbols.itemsize == 8:
        hashes += ((symbols >> 32) * MIX >> 32).astype(np.uint32)
    hashes *= _FACTORS[-1]
    hashes ^= hashes >> 15
    half, covered = (length + 1) // 2, 1
    for factor in _FACTORS[: (half - 1).bit_length()]:
        step = min(covered, half - covered)
        longer = hashes[:-step] * factor
        longer += hashes[step:]
        hashes, covered = longer, covered + step
    wide = hashes[: len(hashes) - (length - half)] * MIX
    wide += hashes[length - half :]
    wide *= MIX
    return wide


def by_hash(hashes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Returns a stable order by the hashes' high bits, and marks where those change.

    Sorting with the index in the low bits is several times faster than `argsort`.
    """
    bits = len(hashes).bit_length()
    packed = hashes >> bits << bits
    packed |= np.arange(len(hashes), dtype=np.uint64)
    packed.sort()
    return (packed & ((1 << bits) - 1)).view(np.int64), array_runs.opens_run(packed >> bits)


def earliest(
    hashes: np.ndarray, equal: Callable[[np.ndarray, np.ndarray], np.ndarray]
) -> tuple[np.ndarray, np.ndarray]:
    """Returns the items that equal an earlier one, and for each the earliest.

    An item is compared with the first of its hash. If they differ, it can only equal others that
    differ too, so those have another round.
    """
    first = np.full(len(hashes), -1)
    items = np.arange(len(hashes))
    while len(items):
        order, opens = by_hash(hashes[items])
        later = np.flatnonzero(~opens)
        heads = np.flatnonzero(opens)[later - np.arange(len(later)) - 1]
        found = np.full(len(items), -1)
        found[order[later]] = order[heads]
        later = np.flatnonzero(found >= 0)
        items, heads = items[later], items[found[later]]
        same = equal(items, heads)
        first[items[same]] = heads[same]
        items = items[~same]
    later = np.flatnonzero(first >= 0)
    return later, first[later]
