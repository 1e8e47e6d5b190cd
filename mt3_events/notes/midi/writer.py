"""Writes notes as a MIDI file."""

import os
import pathlib
from collections.abc import Iterator

import numpy as np

from mt3_events.notes.columns import Notes

# At the default 120 beats a minute a tick is 0.5 ms, so 10 ms steps are exact.
_TICKS_PER_BEAT = 1000
_TICKS_PER_SECOND = 2 * _TICKS_PER_BEAT


def write_midi(notes: Notes, path: str | os.PathLike[str]) -> None:
    """Writes a type 1 file with a track for each track and program, and times to 0.5 ms."""
    import symusic  # Slow to import, and needed only here.

    score = symusic.Score(_TICKS_PER_BEAT)
    score.tempos.append(symusic.Tempo(0, qpm=120))
    start, end = (
        np.rint(seconds * _TICKS_PER_SECOND).astype(np.int32)
        for seconds in (notes.start, notes.end)
    )
    part = notes.track.astype(np.int64) * 256 + notes.is_drum * 128 + notes.program
    order = np.lexsort((end, start, notes.pitch))
    for value in np.unique(part):
        for rows in _layers(order[part[order] == value], notes.pitch, end):
            rows = rows[np.argsort(start[rows], kind="stable")]
            track = symusic.Track(program=int(value % 128), is_drum=bool(value & 128))
            track.notes = symusic.Note.from_numpy(
                time=start[rows],
                duration=(end - start)[rows],
                pitch=notes.pitch[rows].astype(np.int8),
                velocity=notes.velocity[rows].astype(np.int8),
            )
            score.tracks.append(track)
    pathlib.Path(path).write_bytes(score.dumps_midi())


def _layers(rows: np.ndarray, pitch: np.ndarray, end: np.ndarray) -> Iterator[np.ndarray]:
    """Splits rows, sorted by pitch and onset, so that no note lies inside another of its pitch.

    In one track the two would swap their note-offs.
    """
    while len(rows):
        reach = pitch[rows].astype(np.int64) << 32 | end[rows]
        inside = reach < np.maximum.accumulate(reach)
        yield rows[~inside]
        rows = rows[inside]
