"""Writes notes as a MIDI file."""

import os
import pathlib
from collections.abc import Iterator

import numpy as np

from mt3_events.notes.columns import NUM_PROGRAMS, Notes, instrument_numbers

# A tick is 0.5 ms, so 10 ms steps are exact.
_BEATS_PER_MINUTE = 120
_TICKS_PER_BEAT = 1000
_TICKS_PER_SECOND = _TICKS_PER_BEAT * _BEATS_PER_MINUTE // 60
_NUM_INSTRUMENTS = 2 * NUM_PROGRAMS  # The programs, and as many drum kits.
_TICK_BITS = 32


def write_midi(notes: Notes, path: str | os.PathLike[str]) -> None:
    """Writes notes as a type 1 MIDI file, at 120 beats a minute.

    Times are rounded to 0.5 ms. Each program of each track gets a MIDI track of its own. A note
    that lies inside another of its pitch goes to a further track, so that both keep their offsets.

    Args:
        notes: The notes, in any order.
        path: The file to write, in a folder that exists. A file that is there is replaced.

    Raises:
        OSError: The file cannot be written.

    Example:
        >>> import mt3_events as me
        >>> notes = me.Notes(start=[0.0, 0.5], end=[0.5, 2.0], pitch=[60, 64], program=40)
        >>> me.write_midi(notes, "violin.mid")
        >>> me.read_midi("violin.mid") == notes
        True
    """
    import symusic  # Slow to import, and needed only here.

    score = symusic.Score(_TICKS_PER_BEAT)
    score.tempos.append(symusic.Tempo(0, qpm=_BEATS_PER_MINUTE))
    start = _to_ticks(notes.start)
    end = _to_ticks(notes.end)
    for in_track in _midi_tracks(notes, start, end):
        first = in_track[0]
        track = symusic.Track(program=int(notes.program[first]), is_drum=bool(notes.is_drum[first]))
        track.notes = symusic.Note.from_numpy(
            time=start[in_track],
            duration=end[in_track] - start[in_track],
            pitch=notes.pitch[in_track].astype(np.int8),
            velocity=notes.velocity[in_track].astype(np.int8),
        )
        score.tracks.append(track)
    pathlib.Path(path).write_bytes(score.dumps_midi())


def _to_ticks(seconds: np.ndarray) -> np.ndarray:
    return np.rint(seconds * _TICKS_PER_SECOND).astype(np.int32)


def _midi_tracks(notes: Notes, start: np.ndarray, end: np.ndarray) -> Iterator[np.ndarray]:
    """Yields the indices of each MIDI track's notes, by onset. `start` and `end` are in ticks."""
    parts = notes.track.astype(np.int64) * _NUM_INSTRUMENTS + instrument_numbers(notes)
    by_pitch = np.lexsort((end, start, notes.pitch))
    for part in np.unique(parts):
        in_part = by_pitch[parts[by_pitch] == part]
        for layer in _layers(in_part, notes.pitch, end):
            yield layer[np.argsort(start[layer], kind="stable")]


def _layers(indices: np.ndarray, pitch: np.ndarray, end: np.ndarray) -> Iterator[np.ndarray]:
    """Splits notes into layers in which no note lies inside another of its pitch.

    In one track two such notes would swap their note-offs. `indices` must be sorted by pitch and
    then onset, so a note lies inside another if an earlier note of its pitch ends later.
    """
    remaining = indices
    while len(remaining):
        # With the pitch in the high bits, one running maximum serves all pitches.
        pitch_and_end = (pitch[remaining].astype(np.int64) << _TICK_BITS) | end[remaining]
        is_inside = pitch_and_end < np.maximum.accumulate(pitch_and_end)
        yield remaining[~is_inside]
        remaining = remaining[is_inside]
