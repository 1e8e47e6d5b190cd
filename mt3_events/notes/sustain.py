"""The sustain pedal."""

import numpy as np
from numpy.typing import ArrayLike

from mt3_events.notes.columns import Notes


def apply_sustain(
    notes: Notes, times: ArrayLike, down: ArrayLike, track: ArrayLike | None = None
) -> Notes:
    """Holds notes through the pedal, as MT3 does.

    A note released under the pedal lasts until the pedal is lifted. A note ends early if its pitch
    is struck again under the pedal. A pedal that is never lifted holds until the last note or pedal
    event. Drums are left alone.

    Args:
        notes: The notes as they were played.
        times: When the pedal moved, in seconds. It acts before notes at the same time.
        down: Whether it was down after each move. Of moves at one time, the last given holds.
        track: The track of each move. By default the pedal acts on all tracks.
    """
    times, down = np.asarray(times, np.float64), np.asarray(down, bool)
    tracks = None if track is None else np.asarray(track)
    if times.ndim != 1 or any(c is not None and c.shape != times.shape for c in (down, tracks)):
        raise ValueError("times, down and track must be vectors of one length")
    pitched = ~notes.is_drum
    last_event = max(notes.end[pitched].max(initial=0), times.max(initial=0))
    end = notes.end.copy()
    for part in np.unique(notes.track if tracks is None else tracks[down]):
        moves = np.arange(len(times)) if tracks is None else np.flatnonzero(tracks == part)
        moves = moves[np.argsort(times[moves], kind="stable")]
        rows = np.flatnonzero(pitched & (notes.track == part))
        rows = rows[np.lexsort((notes.start[rows], notes.pitch[rows]))]
        end[rows] = _held_ends(notes[rows], times[moves], down[moves], last_event)
    return notes.replace(end=end)


def _held_ends(notes: Notes, times: np.ndarray, down: np.ndarray, last_event: float) -> np.ndarray:
    """The offsets of one track's notes, which are sorted by pitch and onset."""
    # Entry i of both describes the pedal after i moves.
    is_down = np.append(False, down)
    next_lift = np.append(np.where(down, last_event, times), last_event)
    next_lift = np.minimum.accumulate(next_lift[::-1])[::-1]
    moves = np.searchsorted(times, notes.end, "right")
    end = np.where(is_down[moves], next_lift[moves], notes.end)

    # In this order, the first later row struck under the pedal is the only one that can cut a note.
    struck = np.flatnonzero(is_down[np.searchsorted(times, notes.start, "right")])
    cutter = np.append(struck, len(notes))[np.searchsorted(struck, np.arange(len(notes)), "right")]
    same_pitch = np.append(notes.pitch, -1)[cutter] == notes.pitch
    return np.where(same_pitch, np.minimum(end, np.append(notes.start, 0)[cutter]), end)
