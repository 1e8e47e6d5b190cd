"""Finds labels of the right notes whose timing wanders, as that of a crude time warp does."""

import numpy as np

from mt3_events.curation.aligning import chords, passages
from mt3_events.curation.aligning.features import Heard
from mt3_events.notes.columns import Notes

_REACH_SECONDS = 0.4
_ON_TIME_SECONDS = 0.05
_PLAINLY_RIGHT = 0.8  # Labels with this share of clear onsets are not moved, which saves the time.
_LEAST_SHARE_OFF = 0.33
_MOST_OF_MOVED = 0.75  # The clear onsets where they lie, against those where they fit best.
_LEAST_FIT = 1.4  # Other music stays below this, however it is moved.


def find(heard: Heard, notes: Notes) -> tuple[float, Notes] | None:
    """Returns the share of the notes that are out of time, and all of them at better times.

    It is None unless many are, and the labels are of this music. A steady lag does not count.
    """
    notes = notes[~notes.is_drum].sorted()
    clear_as_given = passages.clear_onsets(heard, notes).mean()
    if clear_as_given >= _PLAINLY_RIGHT:
        return None
    times, chord_of_note = chords.group(notes.start)
    moves = (chords.place(heard, notes, times, _REACH_SECONDS) - times)[chord_of_note]
    start = (notes.start + moves).clip(0)
    moved = notes.replace(start=start, end=np.maximum(notes.end + moves, start))
    share_off = float(np.mean(np.abs(moves - np.median(moves)) > _ON_TIME_SECONDS))
    is_better = clear_as_given < _MOST_OF_MOVED * passages.clear_onsets(heard, moved).mean()
    if share_off < _LEAST_SHARE_OFF or not is_better:
        return None
    return (share_off, moved) if passages.fit(heard, moved, slice(None)) >= _LEAST_FIT else None
