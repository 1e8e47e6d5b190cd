"""Says when two whole pieces are equal.

A digest is one hash of a whole piece, with its times cut to ticks of 10 ms. An outline is more
forgiving: it lets a piece start later, and each onset move by 5 ms.
"""

import bisect
import collections
import dataclasses
from collections.abc import Mapping

import numpy as np

from mt3_events.base import array_runs
from mt3_events.files.digests import digest
from mt3_events.notes.columns import Notes

_TICKS_PER_SECOND = 100
# Ticks are cut at an offset on which no MIDI time falls, so that a file saved with another
# resolution, whose seconds differ in the last bit, has the same digest.
_TICK_OFFSET = 0.4142
_SAME_SECONDS = 0.005
_NUM_PITCHES = 128
_NUM_KEYS = 2 * _NUM_PITCHES  # The pitches, and then the drums.


@dataclasses.dataclass(frozen=True)
class Outline:
    """A piece's notes, sorted by pitch and then by time.

    Attributes:
        pitches: A digest of their pitches.
        onsets: Their onsets, in seconds from the piece's first.
    """

    pitches: str
    onsets: np.ndarray


def music_digest(notes: Notes) -> str:
    """Returns a digest that is equal for the same pitches at the same onsets, whoever plays."""
    return digest(np.unique(_ticks(notes.start) * _NUM_KEYS + _keys(notes)))


def label_digest(notes: Notes) -> str:
    """Returns a digest that is equal for notes that differ only in their order and tracks."""
    times = [_ticks(notes.start), _ticks(notes.end)]
    table = np.stack([*times, notes.pitch, notes.velocity, notes.program, notes.is_drum])
    return digest(table[:, np.lexsort(table)])


def outline(notes: Notes) -> Outline:
    """Returns the outline of a piece that has notes. A doubled note counts once."""
    keys = _keys(notes)
    order = np.lexsort((notes.start, keys))
    keys = keys[order]
    onsets = notes.start[order] - notes.start.min()
    is_new = array_runs.opens_run(keys) | (np.diff(onsets, prepend=0) > _SAME_SECONDS)
    return Outline(digest(keys[is_new]), onsets[is_new].astype(np.float32))


def originals(outlines: Mapping[int, Outline]) -> dict[int, int]:
    """Returns each piece's original: an earlier piece with its outline, or else itself."""
    # For each digest of pitches, the originals so far, as sorted pairs of mean onset and piece.
    originals_by_pitches: dict[str, list[tuple[float, int]]] = collections.defaultdict(list)
    original_of = {}
    for piece, own in outlines.items():
        originals = originals_by_pitches[own.pitches]
        # Only pieces with nearly the same mean onset can be equal.
        mean_onset = float(own.onsets.mean(dtype=np.float64))
        low = bisect.bisect(originals, (mean_onset - _SAME_SECONDS, 0))
        high = bisect.bisect(originals, (mean_onset + _SAME_SECONDS, 0))
        for _, candidate in originals[low:high]:
            if np.abs(outlines[candidate].onsets - own.onsets).max() <= _SAME_SECONDS:
                original_of[piece] = candidate
                break
        else:
            original_of[piece] = piece
            bisect.insort(originals, (mean_onset, piece))
    return original_of


def _keys(notes: Notes) -> np.ndarray:
    """Returns each note's pitch, with the drums numbered after the pitches."""
    return np.where(notes.is_drum, _NUM_PITCHES, 0) + notes.pitch


def _ticks(seconds: np.ndarray) -> np.ndarray:
    return np.floor(seconds * _TICKS_PER_SECOND + _TICK_OFFSET).astype("<i8")
