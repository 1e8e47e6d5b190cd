"""Changes under which a copy of a piece must still be found."""

import numpy as np

import mt3_events as me


def tune(seed, size):
    """A random melody, which begins with that of any smaller size."""
    rows = np.random.default_rng(seed).integers([1, 50], [4, 80], (size, 2))
    start = np.cumsum(rows[:, 0]) / 8
    return me.Notes(start, start + 0.1, rows[:, 1])


def joined(*pieces):
    offsets = np.cumsum([0, *(piece.duration for piece in pieces)])
    moved = [
        p.replace(start=p.start + t, end=p.end + t) for p, t in zip(pieces, offsets, strict=False)
    ]
    return me.Notes.from_array(np.concatenate([piece.to_array() for piece in moved]))


def transposed(notes, rng):
    moved = notes.pitch + rng.choice([-5, -2, 1, 3]) * ~notes.is_drum
    return notes.replace(pitch=np.clip(moved, 0, 127))


def other_tempo(notes, rng):
    factor = rng.choice([0.7, 0.85, 1.2, 1.5])
    return notes.replace(start=notes.start * factor, end=notes.end * factor)


def later(notes, rng):
    silence = rng.uniform(0.1, 9)
    return notes.replace(start=notes.start + silence, end=notes.end + silence)


def other_instruments(notes, rng):
    order, programs = rng.permutation(notes.track.max() + 1), rng.permutation(128)
    return notes.replace(track=order[notes.track], program=programs[notes.program], velocity=64)


def one_track(notes, rng):
    return notes.replace(track=0, program=0)


def tracks_dropped(notes, rng):
    tracks = np.unique(notes.track[~notes.is_drum])
    return notes[np.isin(notes.track, rng.permutation(tracks)[len(tracks) // 3 :])]


def track_added(notes, rng):
    start = np.sort(rng.uniform(0, notes.duration, len(notes) // 3))
    added = me.Notes(start, start + 0.1, rng.integers(50, 90, len(start)), program=99, track=999)
    return me.Notes.from_array(np.concatenate([notes.to_array(), added.to_array()]))


def excerpt(notes, rng):
    first = rng.uniform(0, 0.7) * notes.duration
    part = notes[(notes.start >= first) & (notes.start < first + notes.duration / 4)]
    return part.replace(start=part.start - first, end=part.end - first)


def everything(notes, rng):
    for change in (tracks_dropped, excerpt, other_instruments, track_added, transposed):
        notes = change(notes, rng)
    return later(other_tempo(notes, rng), rng)


DISGUISES = [
    *(transposed, other_tempo, later, other_instruments, one_track),
    *(tracks_dropped, track_added, excerpt, everything),
]
