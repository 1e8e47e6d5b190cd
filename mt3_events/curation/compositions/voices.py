"""Reads a piece as a few sequences of pitches, in which tempo and rubato leave no trace.

- A *chord* is the notes that start together, or a single note.
- The *texture* is all pitched notes: chord by chord, and from low to high in each.
- A *line* is the highest note of each chord, without repeated notes. Each track has one, and so do
  all tracks together, for the copy whose tracks were merged.
"""

import numpy as np

from mt3_events.base import array_runs
from mt3_events.notes.columns import NUM_PITCHES, Notes

# An onset this soon after the last belongs to the same chord. A player's hands are less exact
# than a sequencer, but few runs are as fast as this.
_TOGETHER_SECONDS = 0.045


def voices(notes: Notes) -> list[np.ndarray]:
    """Returns the texture, the line of all tracks, and each track's line if there are several."""
    pitched = np.flatnonzero(~notes.is_drum)
    pitched = pitched[np.argsort(notes.start[pitched], kind="stable")]
    onset = notes.start[pitched]
    pitch = notes.pitch[pitched]
    track = notes.track[pitched]

    chord, texture = _chords(onset, pitch)
    found = [texture, _line(chord, texture)]
    tracks = np.unique(track)
    if len(tracks) > 1:
        for number in tracks:
            in_track = track == number
            found.append(_line(*_chords(onset[in_track], pitch[in_track])))
    return found


def _chords(onset: np.ndarray, pitch: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Returns the chord and the pitch of each note, by chord and by pitch, without doubles."""
    opens_chord = np.zeros(len(onset), bool)
    opens_chord[1:] = np.diff(onset) > _TOGETHER_SECONDS
    keys = np.sort(np.cumsum(opens_chord) * NUM_PITCHES + pitch)
    return np.divmod(keys[array_runs.opens_run(keys)], NUM_PITCHES)


def _line(chord: np.ndarray, pitch: np.ndarray) -> np.ndarray:
    highest = pitch[array_runs.closes_run(chord)]
    return highest[array_runs.opens_run(highest)]
