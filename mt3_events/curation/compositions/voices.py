"""Reads a piece as a few sequences of pitches, in which tempo and rubato leave no trace.

- A *chord* is the notes that start together, or a single note.
- The *texture* is all pitched notes: chord by chord, and from low to high in each.
- A *line* is the highest note of each chord, without repeated notes. Each track has one, and so do
  all tracks together, for the copy whose tracks were merged.
"""

import numpy as np

from mt3_events.base import array_runs
from mt3_events.notes.columns import NUM_PITCHES, Notes

# The numbers of the voices.
TEXTURE = 0
JOINT_LINE = 1
FIRST_TRACK = 2

# An onset this soon after the last belongs to the same chord. A player's hands are less exact
# than a sequencer, but few runs are as fast as this.
_TOGETHER_SECONDS = 0.045
_SHORTEST_LINE = 8  # In notes. A track with fewer carries no tune.
_MOST_TRACKS = 10  # Bounds the size of a signature.


def voices(notes: Notes) -> list[np.ndarray]:
    """Returns the texture, the line of all tracks, and each track's line if there are several."""
    pitched = np.flatnonzero(~notes.is_drum)
    pitched = pitched[np.argsort(notes.start[pitched], kind="stable")]
    onset = notes.start[pitched]
    pitch = notes.pitch[pitched]
    track = notes.track[pitched]

    chord, texture = _chords(onset, pitch)
    found = [texture, _line(chord, texture)]
    if (track != track[:1]).any():
        found += _track_lines(onset, pitch, track)
    return found


def _track_lines(onset: np.ndarray, pitch: np.ndarray, track: np.ndarray) -> list[np.ndarray]:
    """Returns the most varied lines of the tracks, in an order that ignores their numbers."""
    by_track = np.argsort(track, kind="stable")
    lines = []
    for in_track in array_runs.groups(track[by_track])[1]:
        chosen = by_track[in_track]
        if len(chosen) >= _SHORTEST_LINE:
            lines.append(_line(*_chords(onset[chosen], pitch[chosen])))
    # A part that is doubled, also in octaves, is one part. The highest copy comes last and stays.
    lines.sort(key=np.ndarray.tolist)
    by_intervals = {np.diff(line).tobytes(): line for line in lines}
    long_lines = [line for line in by_intervals.values() if len(line) >= _SHORTEST_LINE]
    return sorted(long_lines, key=_count_figures, reverse=True)[:_MOST_TRACKS]


def _count_figures(line: np.ndarray) -> int:
    """Counts the different sequences of three pitches."""
    return len(np.unique((line[:-2] * NUM_PITCHES + line[1:-1]) * NUM_PITCHES + line[2:]))


def _chords(onset: np.ndarray, pitch: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Returns the chord and the pitch of each note, by chord and by pitch, without doubles."""
    opens_chord = np.zeros(len(onset), bool)
    opens_chord[1:] = np.diff(onset) > _TOGETHER_SECONDS
    keys = np.sort(np.cumsum(opens_chord) * NUM_PITCHES + pitch)
    return np.divmod(keys[array_runs.opens_run(keys)], NUM_PITCHES)


def _line(chord: np.ndarray, pitch: np.ndarray) -> np.ndarray:
    highest = pitch[array_runs.closes_run(chord)]
    return highest[array_runs.opens_run(highest)]
