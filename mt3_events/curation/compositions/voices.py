"""Reads a piece as a few sequences of pitches, in which tempo and rubato leave no trace.

- A *chord* is the notes that start together, or a single note.
- The *texture* is all pitched notes: chord by chord, and from low to high in each.
- A *line* is the highest note of each chord, without repeated notes. The *joint line* is that of
  all tracks together. If there are several tracks, each has its own line too.
- The *skyline* is the joint line without its dips into the accompaniment. It is often the tune of a
  piece whose tracks were merged.

Each of these is a *voice*.
"""

import numpy as np

from mt3_events.base import array_runs
from mt3_events.notes.columns import NUM_PITCHES, Notes

# The numbers of the voices.
TEXTURE = 0
JOINT_LINE = 1
SKYLINE = 2
FIRST_TRACK = 3

# An onset this soon after the last belongs to the same chord. A player's hands are less exact
# than a sequencer, but few passages are as fast as this.
_TOGETHER_SECONDS = 0.045
# A dip lies more than a fifth below a note before it and one after it, each at most so many away.
_DIP_SEMITONES = 7
_DIP_NOTES = 4
_SHORTEST_LINE = 8  # In notes. A track with fewer carries no tune.
_MOST_TRACKS = 10  # Bounds the size of a run sample.


def voices(notes: Notes) -> list[np.ndarray]:
    """Returns the pitches of each voice. The first three are there even if they are empty."""
    pitched = np.flatnonzero(~notes.is_drum)
    pitched = pitched[np.argsort(notes.start[pitched], kind="stable")]
    onset = notes.start[pitched]
    pitch = notes.pitch[pitched].astype(np.int64)
    track = notes.track[pitched]

    opens_chord = _opens_chord(onset)
    joint_line = _line(pitch, opens_chord)
    found = [_texture(pitch, opens_chord), joint_line, _skyline(joint_line)]
    has_several_tracks = (track != track[:1]).any()
    if has_several_tracks:
        found += _track_lines(onset, pitch, track)
    return found


def _opens_chord(onset: np.ndarray) -> np.ndarray:
    opens_chord = np.ones(len(onset), bool)
    opens_chord[1:] = onset[1:] - onset[:-1] > _TOGETHER_SECONDS
    return opens_chord


def _without_repeats(values: np.ndarray) -> np.ndarray:
    return values[array_runs.opens_run(values)]


def _texture(pitch: np.ndarray, opens_chord: np.ndarray) -> np.ndarray:
    """Sorts each chord by pitch. A pitch that two instruments play counts once."""
    chord_and_pitch = np.sort(np.cumsum(opens_chord) * NUM_PITCHES + pitch)
    return _without_repeats(chord_and_pitch) % NUM_PITCHES


def _line(pitch: np.ndarray, opens_chord: np.ndarray) -> np.ndarray:
    return _without_repeats(np.maximum.reduceat(pitch, np.flatnonzero(opens_chord)))


def _skyline(line: np.ndarray) -> np.ndarray:
    highest_before = np.zeros_like(line)
    highest_after = np.zeros_like(line)
    for distance in range(1, _DIP_NOTES + 1):
        highest_before[distance:] = np.maximum(highest_before[distance:], line[:-distance])
        highest_after[:-distance] = np.maximum(highest_after[:-distance], line[distance:])
    is_dip = line + _DIP_SEMITONES < np.minimum(highest_before, highest_after)
    return _without_repeats(line[~is_dip])


def _track_lines(onset: np.ndarray, pitch: np.ndarray, track: np.ndarray) -> list[np.ndarray]:
    """Returns the most varied lines of the tracks, in an order that ignores their numbers."""
    by_track = np.argsort(track, kind="stable")
    lines = []
    for in_track in array_runs.groups(track[by_track])[1]:
        chosen = by_track[in_track]
        line = _line(pitch[chosen], _opens_chord(onset[chosen]))
        if len(line) >= _SHORTEST_LINE:
            lines.append(line)

    # A part that is doubled, also in octaves, is one part. The highest copy comes last and stays.
    lines.sort(key=np.ndarray.tolist)
    lines = list({(line - line[0]).tobytes(): line for line in lines}.values())
    if len(lines) > _MOST_TRACKS:
        lines.sort(key=_count_figures, reverse=True)
    return lines[:_MOST_TRACKS]


def _count_figures(line: np.ndarray) -> int:
    """Counts the different sequences of three pitches."""
    figures = (line[:-2] * NUM_PITCHES + line[1:-1]) * NUM_PITCHES + line[2:]
    return len(_without_repeats(np.sort(figures)))
