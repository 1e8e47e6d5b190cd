"""Finds equal runs and equal windows among those of some anchors. Every match is verified."""

import dataclasses
import itertools
from collections.abc import Iterator

import numpy as np

from mt3_events.base import array_runs
from mt3_events.dedup import anchors, hashing

_BATCH_SYMBOLS = 1 << 18


@dataclasses.dataclass(frozen=True)
class Runs:
    """Runs of windows in the order of their places, with the symbols that they stand in.

    Attributes:
        text: Symbols, with a window's length to spare at the end.
        length: The length of a window.
        table: An `anchors.RUN` for each run.
        at: Where each run starts in `text`.
        place: Where each run starts in the whole input.
    """

    text: np.ndarray
    length: int
    table: np.ndarray
    at: np.ndarray
    place: np.ndarray

    def take(self, rows: np.ndarray) -> "Runs":
        return Runs(self.text, self.length, self.table.take(rows), self.at[rows], self.place[rows])

    @property
    def count(self) -> np.ndarray:
        return self.table["count"].astype(np.int64)

    @property
    def width(self) -> int:
        return self.length + anchors.most_windows(self.length) - 1

    def symbols(self, rows: slice | np.ndarray) -> np.ndarray:
        """Returns `width` symbols for each of these runs, end to end."""
        return _strings(self.text, self.width)[self.at[rows]].view(self.text.dtype)


def equal_runs(found: Runs) -> tuple[np.ndarray, np.ndarray]:
    """Returns the runs whose symbols are those of an earlier run, and the earliest for each."""
    count = found.count

    def equal(one: np.ndarray, other: np.ndarray) -> np.ndarray:
        last = np.minimum(count[one], count[other]) - 1
        a, b = found.at[one], found.at[other]
        ends = _compare(found, a, b) & _compare(found, a + last, b + last)
        return ends & (count[one] == count[other])

    digest = found.table["digest"] + (count.view(np.uint64) << 32)
    return hashing.earliest(found.table["anchor"] + digest * hashing.MIX, equal)


def equal_windows(found: Runs, memory: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yields the places of windows that occur earlier, and the earliest place of each."""
    order, opens = hashing.by_hash(found.table["anchor"])
    alone = opens & np.roll(opens, -1) & ~found.table["loops"][order]
    order, opens = order[~alone], np.append(np.flatnonzero(opens[~alone]), np.sum(~alone))
    rows = max(_BATCH_SYMBOLS // found.width, 1)
    edges = np.unique(opens[np.searchsorted(opens, [*range(0, len(order), rows), len(order)])])
    for first, stop in itertools.pairwise(edges):
        batch = found.take(order[first:stop])
        # One anchor can have more windows than fit. Each pass then takes some of their hashes.
        passes = int(batch.count.sum()) * 128 // memory + 1
        for share in range(passes):
            yield _equal_in_batch(batch, rows, share, passes)


def _equal_in_batch(
    batch: Runs, rows: int, share: int, passes: int
) -> tuple[np.ndarray, np.ndarray]:
    count, parts = batch.count, []
    for first in range(0, len(count), 2 * rows):
        some = slice(first, first + 2 * rows)
        row, offset = array_runs.ranges(np.zeros_like(count[some]), count[some])
        hashes = hashing.window_hashes(batch.symbols(some), batch.length)
        hashes = hashes[row * batch.width + offset]
        chosen = (hashes >> 32) % passes == share if passes > 1 else slice(None)
        parts.append((hashes[chosen], row[chosen] + first, offset[chosen]))
    hashes, row, offset = map(np.concatenate, zip(*parts, strict=True))
    at = batch.at[row] + offset
    later, earliest = hashing.earliest(hashes, lambda a, b: _compare_in_line(batch, at[a], at[b]))
    return batch.place[row[later]] + offset[later], batch.place[row[earliest]] + offset[earliest]


def _compare_in_line(found: Runs, a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Where both windows follow two that are equal, only their last symbols can differ."""
    fresh = array_runs.opens_run(a - np.arange(len(a))) | array_runs.opens_run(a - b)
    ends = found.text[found.length - 1 :]
    if _compare(found, a[fresh], b[fresh]).all() and np.array_equal(ends[a], ends[b]):
        return np.ones(len(a), bool)
    return _compare(found, a, b)


def _compare(found: Runs, a: np.ndarray, b: np.ndarray) -> np.ndarray:
    windows, same = _strings(found.text, found.length), np.empty(len(a), bool)
    step = max(_BATCH_SYMBOLS // found.length, 1)
    for first in range(0, len(a), step):
        some = slice(first, first + step)
        same[some] = windows[a[some]] == windows[b[some]]
    return same


def _strings(text: np.ndarray, length: int) -> np.ndarray:
    """Views every window as one string, so that it is copied and compared in one step."""
    size = text.itemsize
    return np.ndarray(max(len(text) - length + 1, 0), f"S{length * size}", text, strides=size)
