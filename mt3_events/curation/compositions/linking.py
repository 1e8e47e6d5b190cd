"""Links the pieces of a corpus that are one composition, without comparing all pairs.

An index of runs proposes pairs, and each is then judged on its two run samples alone. So the rest
of the corpus has no say in a verdict, and two files are judged just as they are among 100,000.
"""

import dataclasses
import hashlib
from collections.abc import Iterator, Sequence

import numpy as np

from mt3_events.base import array_runs
from mt3_events.curation.compositions.agreement import are_one_composition
from mt3_events.curation.compositions.run_samples import RunSample
from mt3_events.curation.compositions.voice_matches import LEAST_RUNS

# A run pairs a piece with only so many of the next pieces that have it. That is enough to chain a
# crowd together, at a cost that grows with its size and not with its square.
_NEIGHBOURS = 4
_CROWD = 8  # In a group with more pieces, those that are connected already are not judged.
_PIECES_AT_ONCE = 1000  # Bounds the memory that the votes take.
_PIECE_BITS = 32
_PIECE_MASK = 2**_PIECE_BITS - 1


def links(samples: Sequence[RunSample]) -> list[tuple[int, int]]:
    """Returns sorted pairs of pieces that are one composition, the lower number first.

    A composition is a connected group of these links. Of one with many pieces, only enough pairs to
    connect it may be given.
    """
    from scipy.cluster.hierarchy import DisjointSet  # Slow to import, and few commands need it.

    # Neighbours are chosen in an order of the content, so that the order given does not matter.
    order = sorted(range(len(samples)), key=lambda number: _digest(samples[number]))
    groups = DisjointSet(order)
    found = []
    for first, second in candidates([samples[number] for number in order]):
        one, other = sorted((order[first], order[second]))
        if groups.connected(one, other) and groups.subset_size(one) > _CROWD:
            continue
        if are_one_composition(samples[one], samples[other]):
            groups.merge(one, other)
            found.append((one, other))
    return sorted(found)


def candidates(samples: Sequence[RunSample]) -> Iterator[tuple[int, int]]:
    """Yields the pairs of pieces that are neighbours among the owners of several runs."""
    if not samples:
        return
    index = _entries(samples, 0)
    index.sort()
    for first in range(0, len(samples), _PIECES_AT_ONCE):
        entries = np.sort(_entries(samples[first : first + _PIECES_AT_ONCE], first))
        pairs, votes = np.unique(_proposals(index, entries), return_counts=True)
        for pair in pairs[votes >= LEAST_RUNS].tolist():
            yield pair >> _PIECE_BITS, pair & _PIECE_MASK


def _entries(samples: Sequence[RunSample], first: int) -> np.ndarray:
    """Returns a number for each run of each piece: the hash, and in the low bits the piece."""
    entries = np.empty(sum(len(piece.hashes) for piece in samples), np.uint64)
    filled = 0
    for number, piece in enumerate(samples, first):
        hashes = piece.hashes[array_runs.opens_run(piece.hashes)].astype(np.uint64)
        entries[filled : filled + len(hashes)] = hashes << _PIECE_BITS | number
        filled += len(hashes)
    return entries[:filled]


def _proposals(index: np.ndarray, entries: np.ndarray) -> np.ndarray:
    """Pairs the piece of each entry with the next owners of its run, two pieces in one number.

    The index is sorted, so those owners are the entries that follow while the hash stays the same.
    """
    place = np.searchsorted(index, entries)
    pairs = []
    for _ in range(_NEIGHBOURS):
        place = place + 1
        following = index.take(place, mode="clip")
        has_next = (place < len(index)) & (following >> _PIECE_BITS == entries >> _PIECE_BITS)
        place = place[has_next]
        entries = entries[has_next]
        pairs.append(entries << _PIECE_BITS | following[has_next] & _PIECE_MASK)
    return np.concatenate(pairs)


def _digest(piece: RunSample) -> bytes:
    content = hashlib.blake2b(digest_size=16)
    for field in dataclasses.fields(piece):
        content.update(getattr(piece, field.name).tobytes())
    return content.digest()
