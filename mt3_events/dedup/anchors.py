"""Groups a block's windows into runs that share an anchor.

A window's anchor is the least hash of its halves, taken at every offset. Equal windows have equal
anchors, so each anchor can be searched alone. Neighbours mostly share theirs, so there are about a
quarter of the window's length fewer runs than windows.
"""

import dataclasses

import numpy as np

from mt3_events.base import array_runs, spans
from mt3_events.dedup import hashing

# A place is a block's number above these bits, and a position in the block below them.
PLACE_BITS = 32
RUN = np.dtype(
    [("anchor", "u8"), ("start", "u4"), ("digest", "u4"), ("count", "u2"), ("loops", "?")]
)
_CHUNK = 1 << 16  # Its hashes stay in the processor's cache.


@dataclasses.dataclass(frozen=True)
class Block:
    """Unsigned symbols, and the spans in which windows may start."""

    symbols: np.ndarray
    starts: np.ndarray


def most_windows(length: int) -> int:
    """The most windows in a run. Its first and last window then hold all its symbols."""
    return min(length // 2 + 1, 2**16 - 1)


def find_runs(block: Block, length: int) -> np.ndarray:
    """Returns a RUN for each run. `loops` marks those that could hold one window twice."""
    chunk = max(_CHUNK, 4 * length)
    edges = np.arange(0, len(block.symbols) + chunk + 1, chunk)
    edge, parts = spans.split(block.starts, edges)
    found = [np.empty(0, RUN)]
    for index, rows in zip(*array_runs.groups(edge), strict=True):
        origin = edges[index]
        symbols = block.symbols[origin : origin + parts[rows][-1, 1] + length - 1]
        found.append(_chunk_runs(symbols, parts[rows], length))
        found[-1]["start"] += np.uint32(origin)
    return np.concatenate(found)


def _chunk_runs(symbols: np.ndarray, starts: np.ndarray, length: int) -> np.ndarray:
    half = (length + 1) // 2
    width, covered = length - half + 1, 1
    least = hashes = hashing.window_hashes(symbols, half)
    while covered < width:
        step = min(covered, width - covered)
        least, covered = np.minimum(least[:-step], least[step:]), covered + step

    opens = np.append(array_runs.opens_run(least), True)
    # If a run holds a window twice, its anchor comes in again between the two.
    again = np.flatnonzero((hashes[width - 1 :] == least) & ~opens[:-1])
    opens[starts.ravel()] = True
    edges = np.flatnonzero(opens)
    first, stop = edges[:-1], edges[1:]
    allowed = spans.contain(starts, first)
    first, stop = first[allowed], stop[allowed]
    loops = np.searchsorted(again, first) < np.searchsorted(again, stop)
    most = most_windows(length)
    if (stop - first > most).any():
        owner, part = array_runs.ranges(np.zeros_like(first), -((first - stop) // most))
        first, loops = first[owner] + part * most, loops[owner]
        stop = np.minimum(stop[owner], first + most)

    found = np.empty(len(first), RUN)
    anchor = least[first]
    found["anchor"] = (anchor ^ anchor >> 29) * hashing.MIX
    found["start"], found["count"], found["loops"] = first, stop - first, loops
    last = stop + width - 2
    digest = (hashes[first] * hashing.MIX + hashes[(first + last) // 2]) * hashing.MIX
    found["digest"] = (digest + hashes[last]) >> 32
    return found
