"""Groups a block's windows into runs that share an anchor.

Sorting one hash for every window would cost too much time and memory, so neighbouring windows are
handled together:

- A *half* is any stretch of half a window's length, rounded up. A window holds one at each offset.
- A window's *anchor* is the least hash among its halves. Equal windows have equal anchors, so the
  windows of each anchor can be searched apart from all others.
- A *run* is a stretch of consecutive windows with one anchor. Neighbours share all their halves but
  one, so in ordinary text a run has about a quarter as many windows as a window has symbols.
- A *place* is one integer that says where a window starts in the whole input: the block's number
  above `PLACE_BITS` bits, and the position in the block below them. Places sort in reading order.
"""

import dataclasses

import numpy as np

from mt3_events.base import array_runs, spans
from mt3_events.dedup import hashing

PLACE_BITS = 32
RUN = np.dtype(
    [
        ("anchor", "u8"),  # Scrambled, so that all of its bits are evenly spread.
        ("start", "u4"),  # The position of the first window in the block.
        ("digest", "u4"),  # A hash of the run's symbols.
        ("count", "u2"),  # The number of windows.
        ("loops", "?"),  # Whether the run could hold one window twice.
    ]
)
_LARGEST_COUNT = 2**16 - 1
_CHUNK_SYMBOLS = 2**16  # The hashes of this many stay in the processor's cache.


@dataclasses.dataclass(frozen=True)
class Block:
    """A piece of the input.

    Attributes:
        symbols: Unsigned integers.
        starts: The sorted spans of positions at which a window may start, as [spans, 2].
    """

    symbols: np.ndarray
    starts: np.ndarray


def most_windows(length: int) -> int:
    """Returns the most windows in a run: so few that the first and last hold all its symbols."""
    return min(length // 2 + 1, _LARGEST_COUNT)


def most_symbols(length: int) -> int:
    """Returns the most symbols in a run."""
    return length + most_windows(length) - 1


def find_runs(block: Block, length: int) -> np.ndarray:
    """Returns a `RUN` for each run of windows of `length` symbols, in order."""
    # Chunks overlap by a window, so they must be several windows long.
    chunk_size = max(_CHUNK_SYMBOLS, 4 * length)
    chunk_edges = np.arange(0, len(block.symbols) + chunk_size + 1, chunk_size)
    chunk_of_span, start_spans = spans.split(block.starts, chunk_edges)
    tables = [np.empty(0, RUN)]
    for chunk, chunk_spans in zip(*array_runs.groups(chunk_of_span), strict=True):
        starts = start_spans[chunk_spans]
        origin = chunk_edges[chunk]
        num_symbols = starts[-1, 1] + length - 1
        table = _runs_in_chunk(block.symbols[origin : origin + num_symbols], starts, length)
        table["start"] += np.uint32(origin)
        tables.append(table)
    return np.concatenate(tables)


def _runs_in_chunk(symbols: np.ndarray, starts: np.ndarray, length: int) -> np.ndarray:
    """Returns a `RUN` for each run among the windows that begin in the spans `starts`."""
    half_length = (length + 1) // 2
    halves_per_window = length - half_length + 1
    half_hashes = hashing.window_hashes(symbols, half_length)
    anchors = _sliding_minimum(half_hashes, halves_per_window)

    # A run ends where the anchor changes, and at the edges of the spans.
    is_edge = np.append(array_runs.opens_run(anchors), True)
    # If a run holds a window twice, then between the two the anchor enters again, as a last half.
    last_halves = half_hashes[halves_per_window - 1 :]
    reentries = np.flatnonzero((last_halves == anchors) & ~is_edge[:-1])
    is_edge[starts.ravel()] = True
    edges = np.flatnonzero(is_edge)
    is_allowed = spans.contain(starts, edges[:-1])
    first = edges[:-1][is_allowed]
    stop = edges[1:][is_allowed]
    loops = np.searchsorted(reentries, first) < np.searchsorted(reentries, stop)
    first, stop, loops = _cut_long_runs(first, stop, loops, most_windows(length))

    table = np.empty(len(first), RUN)
    table["anchor"] = hashing.scramble(anchors[first])
    table["start"] = first
    table["count"] = stop - first
    table["loops"] = loops
    table["digest"] = _digests(half_hashes, first, last=stop + halves_per_window - 2)
    return table


def _sliding_minimum(values: np.ndarray, width: int) -> np.ndarray:
    """Returns the least of every `width` consecutive values.

    The lesser of two stretches' minima is that of their union, so each step can double the width.
    """
    minima = values
    reached_width = 1
    while reached_width < width:
        step = min(reached_width, width - reached_width)
        minima = np.minimum(minima[:-step], minima[step:])
        reached_width += step
    return minima


def _cut_long_runs(
    first: np.ndarray, stop: np.ndarray, loops: np.ndarray, limit: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Cuts runs into pieces of at most `limit` windows. Returns their first, stop and loops."""
    counts = stop - first
    if not (counts > limit).any():
        return first, stop, loops
    num_pieces = (counts + limit - 1) // limit
    run, piece = array_runs.ranges(np.zeros_like(first), num_pieces)
    piece_first = first[run] + piece * limit
    return piece_first, np.minimum(stop[run], piece_first + limit), loops[run]


def _digests(half_hashes: np.ndarray, first: np.ndarray, last: np.ndarray) -> np.ndarray:
    """Returns 32 bits for each run from its first, middle and last half, which cover it."""
    middle = (first + last) // 2
    joined = (half_hashes[first] * hashing.MIX + half_hashes[middle]) * hashing.MIX
    return (joined + half_hashes[last]) >> 32
