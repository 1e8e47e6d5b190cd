"""Songs that have nothing in common but an accompaniment."""

import numpy as np

import mt3_events as me

_ROOTS = np.array([0, 9, 5, 7, 2, 4])  # I, vi, IV, V, ii and iii.
_THIRDS = np.array([4, 3, 4, 4, 3, 3])
_SCALE = np.array([0, 2, 4, 5, 7, 9, 11])


def _line(pitches, beats, track):
    start = np.cumsum([0, *beats[:-1]])
    return me.Notes(start, start + 0.9 * np.asarray(beats), pitches, track=track, program=track)


def _figure(chords, steps):
    """A bar of four beats for each chord. `None` stands for the chord's third, an octave up."""
    pitches = [
        48 + _ROOTS[chord] + (12 + _THIRDS[chord] if step is None else step)
        for chord in chords
        for step in steps
    ]
    return [_line(pitches, [4 / len(steps)] * len(pitches), 1)]


def arpeggio(rng, bars):
    return _figure(np.resize([0, 1, 2, 3], bars), [0, 7, 12, None, 12, 7])


def alberti(rng, bars):
    return _figure(np.resize([0, 3, 1, 2], bars), [12, 19, None, 19] * 2)


def arpeggio_over_own_chords(rng, bars):
    return _figure(rng.integers(0, 4, bars), [0, 7, 12, None, 12, 7])


def boogie(rng, bars):
    blues = [0, 0, 0, 0, 2, 2, 0, 0, 3, 2, 0, 3]
    return _figure(np.resize(blues, bars), [0, 4, 7, 9, 10, 9, 7, 4])


def riff(rng, bars):
    pitches = np.random.default_rng(0).integers(30, 55, 16)
    return [_line(np.resize(pitches, bars * 8), [0.5] * bars * 8, 1)]


def band(rng, bars):
    """The arpeggio, a bass of roots and held chords."""
    chords = np.resize([0, 1, 2, 3], bars)
    bass = _line(np.repeat(36 + _ROOTS[chords], 2), [2] * bars * 2, 2)
    held = [_line(55 + _ROOTS[chords] + above, [4] * bars, 3) for above in (0, _THIRDS[chords], 7)]
    return [*arpeggio(rng, bars), bass, *held]


def long_backing(rng, bars):
    """It never repeats, so only a crowd of songs shows that it is stock."""
    return [_line(np.random.default_rng(0).integers(30, 55, bars * 6), [4 / 6] * bars * 6, 1)]


LOOPS = [arpeggio, alberti, arpeggio_over_own_chords, boogie, riff, band]


def song(seed, backing, bars=32, lengths=(0.5, 1, 1, 2), intro=0, melody_seed=None):
    """A melody of notes of these lengths in beats, after `intro` bars, in its own key and tempo."""
    rng = np.random.default_rng(seed)
    tune = np.random.default_rng([1, seed if melody_seed is None else melody_seed])
    beats = tune.choice(lengths, bars * 8)
    beats = beats[np.cumsum(beats) <= 4 * (bars - intro)]
    octave, degree = np.divmod(np.abs(np.cumsum(tune.integers(-3, 4, len(beats)))) % 14, 7)
    melody = _line(72 + 12 * octave + _SCALE[degree], beats, 0)
    melody = melody.replace(start=melody.start + 4 * intro, end=melody.end + 4 * intro)
    notes = me.Notes.from_array(
        np.concatenate([n.to_array() for n in [melody, *backing(rng, bars)]])
    )
    beat = rng.uniform(0.4, 0.7)
    key = rng.integers(-5, 6)
    return notes.replace(start=notes.start * beat, end=notes.end * beat, pitch=notes.pitch + key)
