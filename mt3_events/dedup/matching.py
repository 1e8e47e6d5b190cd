"""Finds the equal runs and the equal windows among the runs of some anchors.

A *run* is a stretch of consecutive windows that share an *anchor*, a hash that equal windows always
have in common (see `anchors`). There are two ways to match, both checked against the symbols:

- `equal_runs` compares whole runs. It is cheap, and settles the inside of every long repeat.
- `equal_windows` compares single windows, which is needed where a repeat begins or ends. It passes
  over a run that is alone with its anchor, as most runs are.
"""

import dataclasses
import itertools
from collections.abc import Iterator

import numpy as np

from mt3_events.base import array_runs
from mt3_events.dedup import anchors, hashing

_BATCH_SYMBOLS = 2**18  # About this many are copied out of the text at once.
_BYTES_PER_WINDOW = 128  # The working memory that matching one window takes.


@dataclasses.dataclass(frozen=True)
class Runs:
    """Runs of windows in the order of their places, with the symbols that they stand in.

    Attributes:
        text: Symbols, with a window's length to spare at the end.
        length: The length of a window.
        table: An `anchors.RUN` for each run.
        offset: Where each run starts in `text`.
        place: Where each run starts in the whole input.
    """

    text: np.ndarray
    length: int
    table: np.ndarray
    offset: np.ndarray
    place: np.ndarray

    def take(self, chosen: np.ndarray) -> "Runs":
        """Returns the runs with these indices, in the same text."""
        table = self.table.take(chosen)
        return Runs(self.text, self.length, table, self.offset[chosen], self.place[chosen])

    def window_counts(self) -> np.ndarray:
        """Returns the number of windows in each run."""
        return self.table["count"].astype(np.int64)

    @property
    def width(self) -> int:
        """The most symbols in a run."""
        return anchors.most_symbols(self.length)

    def symbols(self, chosen: slice | np.ndarray) -> np.ndarray:
        """Returns `width` symbols from the start of each chosen run, end to end."""
        return _as_strings(self.text, self.width)[self.offset[chosen]].view(self.text.dtype)


def equal_runs(runs: Runs) -> tuple[np.ndarray, np.ndarray]:
    """Returns the indices of the runs that equal an earlier run, and of the earliest for each."""
    counts = runs.window_counts()

    def are_equal(one: np.ndarray, other: np.ndarray) -> np.ndarray:
        # A run's first and last window hold all its symbols.
        last = np.minimum(counts[one], counts[other]) - 1
        starts = runs.offset[one]
        other_starts = runs.offset[other]
        is_equal = _compare_windows(runs, starts, other_starts)
        is_equal &= _compare_windows(runs, starts + last, other_starts + last)
        return is_equal & (counts[one] == counts[other])

    digest_and_count = runs.table["digest"] + (counts.view(np.uint64) << 32)
    return hashing.find_duplicates(runs.table["anchor"] + digest_and_count * hashing.MIX, are_equal)


def equal_windows(runs: Runs, memory: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Finds the windows that equal an earlier one, within about `memory` bytes.

    Yields:
        The places of some such windows, and the earliest place of each. All the windows with one
        content come in the same yield.
    """
    order, anchor_edges = _group_by_anchor(runs)
    runs_per_batch = max(_BATCH_SYMBOLS // runs.width, 1)
    # A batch holds whole anchors, so its edges move up to the next anchor's.
    even_edges = [*range(0, len(order), runs_per_batch), len(order)]
    batch_edges = np.unique(anchor_edges[np.searchsorted(anchor_edges, even_edges)])
    for first, stop in itertools.pairwise(batch_edges):
        batch = runs.take(order[first:stop])
        # One anchor can have more windows than fit. Each pass then takes a share of their hashes.
        num_passes = int(batch.window_counts().sum()) * _BYTES_PER_WINDOW // memory + 1
        for this_pass in range(num_passes):
            yield _equal_in_batch(batch, runs_per_batch, this_pass, num_passes)


def _group_by_anchor(runs: Runs) -> tuple[np.ndarray, np.ndarray]:
    """Returns the runs that could hold a repeat, anchor by anchor, and the edges of the anchors."""
    order, opens_anchor = hashing.sort_by_hash(runs.table["anchor"])
    is_alone = opens_anchor & np.roll(opens_anchor, -1)
    could_repeat = ~is_alone | runs.table["loops"][order]
    order = order[could_repeat]
    return order, np.append(np.flatnonzero(opens_anchor[could_repeat]), len(order))


def _equal_in_batch(
    batch: Runs, runs_per_batch: int, this_pass: int, num_passes: int
) -> tuple[np.ndarray, np.ndarray]:
    """Returns the places of one pass's windows that occur earlier, and the earliest of each."""
    # A batch outgrows its size by its last anchor. Twice the size mostly takes it in one step.
    steps = list(_hash_windows(batch, 2 * runs_per_batch, this_pass, num_passes))
    hashes, run, window = map(np.concatenate, zip(*steps, strict=True))
    starts = batch.offset[run] + window

    def are_equal(one: np.ndarray, other: np.ndarray) -> np.ndarray:
        return _compare_consecutive(batch, starts[one], starts[other])

    later, earliest = hashing.find_duplicates(hashes, are_equal)
    return batch.place[run[later]] + window[later], batch.place[run[earliest]] + window[earliest]


def _hash_windows(
    batch: Runs, runs_per_step: int, this_pass: int, num_passes: int
) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """Yields the hashes of one pass's windows, their runs, and their numbers in those runs."""
    counts = batch.window_counts()
    for first_run in range(0, len(counts), runs_per_step):
        step = slice(first_run, first_run + runs_per_step)
        run, window = array_runs.ranges(np.zeros_like(counts[step]), counts[step])
        hashes = hashing.window_hashes(batch.symbols(step), batch.length)
        hashes = hashes[run * batch.width + window]
        in_pass = (hashes >> 32) % num_passes == this_pass if num_passes > 1 else slice(None)
        yield hashes[in_pass], run[in_pass] + first_run, window[in_pass]


def _compare_consecutive(runs: Runs, starts: np.ndarray, other_starts: np.ndarray) -> np.ndarray:
    """Does what `_compare_windows` does, faster if each pair mostly lies one on from the last.

    Where both windows follow two that are equal, only their last symbols can differ. So all pairs
    are equal if the first of each chain of pairs is, and all the last symbols are.
    """
    opens_chain = array_runs.opens_run(starts - np.arange(len(starts)))
    opens_chain |= array_runs.opens_run(starts - other_starts)
    if _compare_windows(runs, starts[opens_chain], other_starts[opens_chain]).all():
        last_symbols = runs.text[runs.length - 1 :]
        if np.array_equal(last_symbols[starts], last_symbols[other_starts]):
            return np.ones(len(starts), bool)
    return _compare_windows(runs, starts, other_starts)


def _compare_windows(runs: Runs, starts: np.ndarray, other_starts: np.ndarray) -> np.ndarray:
    """Marks the pairs of offsets into the text at which equal windows start."""
    windows = _as_strings(runs.text, runs.length)
    is_equal = np.empty(len(starts), bool)
    pairs_per_step = max(_BATCH_SYMBOLS // runs.length, 1)
    for first in range(0, len(starts), pairs_per_step):
        step = slice(first, first + pairs_per_step)
        is_equal[step] = windows[starts[step]] == windows[other_starts[step]]
    return is_equal


def _as_strings(text: np.ndarray, length: int) -> np.ndarray:
    """Views every window as one string, so that it is copied and compared in one step."""
    num_windows = max(len(text) - length + 1, 0)
    string_type = f"S{length * text.itemsize}"
    return np.ndarray(num_windows, string_type, buffer=text, strides=text.itemsize)
