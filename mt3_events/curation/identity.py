"""Says when two whole pieces are equal."""

import bisect
import collections
from collections.abc import Mapping

import numpy as np

from mt3_events.base import array_runs
from mt3_events.base.digests import digest
from mt3_events.notes.columns import Notes

# Times are cut to 10 ms at an offset on which no tick falls, so that a file saved with another
# resolution, whose seconds differ in the last bit, has the same digest.
_OFFSET = 0.4142
_SAME_SECONDS = 0.005

Outline = tuple[str, np.ndarray]


def music_digest(notes: Notes) -> str:
    """Equal for the same pitches at the same onsets, whatever plays them and how."""
    return digest(np.unique(_ticks(notes.start) * 256 + notes.is_drum * 128 + notes.pitch))


def label_digest(notes: Notes) -> str:
    """Equal for notes that differ only in their order and their tracks."""
    columns = [_ticks(notes.start), _ticks(notes.end), notes.pitch, notes.velocity, notes.program]
    table = np.stack([*columns, notes.is_drum])
    return digest(table[:, np.lexsort(table)])


def outline(notes: Notes) -> Outline:
    """Returns a digest of the pitches, and their onsets from the first, pitch by pitch."""
    keys = notes.is_drum * 128 + notes.pitch
    order = np.lexsort((notes.start, keys))
    keys, onsets = keys[order], notes.start[order] - notes.start.min()
    single = array_runs.opens_run(keys) | (np.diff(onsets, prepend=0) > _SAME_SECONDS)
    return digest(keys[single]), onsets[single].astype(np.float32)


def equal_pieces(outlines: Mapping[int, Outline]) -> dict[int, int]:
    """Returns for each piece the first that has its pitches at its onsets, within 5 ms."""
    kinds = collections.defaultdict[str, list[tuple[float, int]]](list)
    first = {}
    for piece, (pitches, onsets) in outlines.items():
        # Only pieces with nearly the same mean onset can be equal.
        known, mean = kinds[pitches], float(onsets.mean(dtype=np.float64))
        low, high = (bisect.bisect(known, (mean + d, 0)) for d in (-_SAME_SECONDS, _SAME_SECONDS))
        near = (other for _, other in known[low:high])
        equal = (o for o in near if np.abs(outlines[o][1] - onsets).max() <= _SAME_SECONDS)
        first[piece] = next(equal, piece)
        if first[piece] == piece:
            bisect.insort(known, (mean, piece))
    return first


def _ticks(seconds: np.ndarray) -> np.ndarray:
    return np.floor(seconds * 100 + _OFFSET).astype("<i8")
