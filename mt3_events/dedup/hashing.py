"""Hashes all windows of an array, and groups equal items by their hashes.

A hash only suggests that two items are equal: `find_duplicates` has every suggestion checked. So a
collision costs time, and never changes a result. All arithmetic here wraps around.
"""

from collections.abc import Callable

import numpy as np

from mt3_events.base import array_runs

# Takes two arrays of item numbers. Returns, for each pair, whether the items are equal.
AreEqual = Callable[[np.ndarray, np.ndarray], np.ndarray]

# 2**64 divided by the golden ratio. Multiplying by it carries every bit into the high ones.
MIX = np.uint64(0x9E3779B97F4A7C15)
# Odd multipliers, which lose no bits: one for each doubling of a window, and one for the symbols.
_FACTORS = np.random.RandomState(0).randint(2**29, size=40).astype(np.uint32) * 8 + 3
_SYMBOL_FACTOR = _FACTORS[-1]
_NO_ITEM = -1


def window_hashes(symbols: np.ndarray, length: int) -> np.ndarray:
    """Returns a uint64 for each window, which depends on the values and not on their type.

    The hash of a stretch joins those of two shorter ones that cover it, so the work grows with the
    length's logarithm. All steps but the last are in 32 bits, for speed.
    """
    half_length = (length + 1) // 2
    num_doublings = (half_length - 1).bit_length()
    hashes = _symbol_hashes(symbols)
    hashed_length = 1
    for factor in _FACTORS[:num_doublings]:
        step = min(hashed_length, half_length - hashed_length)
        longer_hashes = hashes[:-step] * factor
        longer_hashes += hashes[step:]
        hashes = longer_hashes
        hashed_length += step

    second_half = length - half_length
    wide_hashes = hashes[: len(hashes) - second_half] * MIX
    wide_hashes += hashes[second_half:]
    wide_hashes *= MIX
    return wide_hashes


def _symbol_hashes(symbols: np.ndarray) -> np.ndarray:
    """Returns a uint32 for each symbol."""
    hashes = symbols.astype(np.uint32)
    if symbols.itemsize == 8:
        # This adds 0 for a value that a narrower type could hold.
        hashes += (((symbols >> 32) * MIX) >> 32).astype(np.uint32)
    hashes *= _SYMBOL_FACTOR
    hashes ^= hashes >> 15
    return hashes


def scramble(hashes: np.ndarray) -> np.ndarray:
    """Spreads uint64 hashes evenly again, after they were chosen for being small."""
    return (hashes ^ (hashes >> 29)) * MIX


def sort_by_hash(hashes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Sorts items into groups whose uint64 hashes have the same high bits.

    Each item's number takes the place of its hash's low bits, since sorting plain integers is
    several times faster than `argsort`.

    Returns:
        The items' numbers, which ascend in each group, and a mask of those that open a group.
    """
    number_bits = len(hashes).bit_length()
    keys = hashes >> number_bits << number_bits
    keys |= np.arange(len(hashes), dtype=np.uint64)
    keys.sort()
    order = (keys & (2**number_bits - 1)).view(np.int64)
    return order, array_runs.opens_run(keys >> number_bits)


def find_duplicates(hashes: np.ndarray, are_equal: AreEqual) -> tuple[np.ndarray, np.ndarray]:
    """Returns the items that equal an earlier one, ascending, and the earliest for each.

    An item is compared with the first of its group of hashes. If they differ, it can only equal
    others that differ from the first too, so those have another round.
    """
    earliest = np.full(len(hashes), _NO_ITEM)
    undecided = np.arange(len(hashes))
    while len(undecided):
        heads = _group_heads(hashes[undecided])
        followers = np.flatnonzero(heads != _NO_ITEM)
        heads = undecided[heads[followers]]
        undecided = undecided[followers]
        is_equal = are_equal(undecided, heads)
        earliest[undecided[is_equal]] = heads[is_equal]
        undecided = undecided[~is_equal]
    duplicates = np.flatnonzero(earliest != _NO_ITEM)
    return duplicates, earliest[duplicates]


def _group_heads(hashes: np.ndarray) -> np.ndarray:
    """Returns the first item of each item's group, or `_NO_ITEM` for that first item itself."""
    order, opens_group = sort_by_hash(hashes)
    followers = np.flatnonzero(~opens_group)
    # Whatever stands before a follower and is no follower has opened a group.
    group = followers - np.arange(len(followers)) - 1
    head_of_follower = np.flatnonzero(opens_group)[group]
    heads = np.full(len(hashes), _NO_ITEM)
    heads[order[followers]] = order[head_of_follower]
    return heads
