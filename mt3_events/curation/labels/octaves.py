"""Tells in which octave labelled notes sound, which their onsets alone leave in doubt.

The spectrum is fitted as the sum of one *profile* for each sounding note: a level for each interval
from the note's pitch. Fitting all notes at once keeps the octaves and fifths of a chord out of it.
The fundamental is then the lowest octave that has odd harmonics of its own.
"""

import numpy as np

from mt3_events.curation.labels.onset_evidence import peak_filter
from mt3_events.curation.labels.semitone_spectrogram import FRAME_RATE, LOWEST_PITCH
from mt3_events.notes.columns import NUM_PITCHES, Notes

_INTERVALS = np.arange(-30, 61)
_ODD_HARMONICS = {0: 1.0, 19: 0.5, 28: 0.25}  # Semitones above the fundamental, and weights.
_RIDGE = 0.02  # Shares a level between intervals that the music never parts.
_MOST_FRAMES = 3000

# A note counts from a little after its onset, when its attack has passed, and then fades.
_ATTACK_FRAMES = 2
_LEAST_FRAMES = 2
_LONGEST_FRAMES = FRAME_RATE
_DECAY_FRAMES = FRAME_RATE / 2

# Of the odd harmonics an octave up. An octave is the fundamental from the first, and is none below
# the second. Between them, the labels are believed.
_SURELY_SOUNDS = 0.7
_SURELY_ABSENT = 0.3


def octave_shifts(levels: np.ndarray, parts: list[Notes]) -> list[int]:
    """Returns by how many semitones each part sounds above its labels: a multiple of 12.

    Args:
        levels: The result of `evidence.compressed`.
        parts: All pitched notes, at their times in the audio. Each part gets its own profile.
    """
    step = -(-len(levels) // _MOST_FRAMES)
    peaks = np.maximum(levels[::step] @ peak_filter(), 0)
    rolls = [_roll(part, len(levels), step) for part in parts]
    return [_fundamental(profile) for profile in _profiles(rolls, peaks)]


def _roll(notes: Notes, num_frames: int, step: int) -> np.ndarray:
    """Returns how strongly each pitch sounds in every `step`th frame, as [frames, pitches]."""
    first = (notes.start * FRAME_RATE).astype(int) + _ATTACK_FRAMES
    lengths = np.clip(notes.end * FRAME_RATE - first, _LEAST_FRAMES, _LONGEST_FRAMES)
    roll = np.zeros((-(-num_frames // step), NUM_PITCHES), np.float32)
    for age in reversed(range(_LONGEST_FRAMES)):
        frames = first + age
        sounds = (age < lengths) & (frames < num_frames) & (frames % step == 0)
        roll[frames[sounds] // step, notes.pitch[sounds]] = np.exp(-age / _DECAY_FRAMES)
    return roll


def _profiles(rolls: list[np.ndarray], peaks: np.ndarray) -> np.ndarray:
    """Solves for the profiles by least squares, as [parts, intervals].

    A profile is the same at every pitch. So its equations need only how often two notes sound at
    each distance, and the mean level at each distance from a note.
    """
    distances = _INTERVALS[:, None] - _INTERVALS
    together = np.block(
        [[_diagonal_sums(one.T @ other, distances) for other in rolls] for one in rolls]
    )
    heard = [_diagonal_sums(roll.T @ peaks, _INTERVALS - LOWEST_PITCH) for roll in rolls]
    ridge = np.diag(_RIDGE * together.diagonal() + 1e-6)
    return np.linalg.solve(together + ridge, np.concatenate(heard)).reshape(len(rolls), -1)


def _diagonal_sums(matrix: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """Returns `np.trace(matrix, offset)` for each offset."""
    rows, columns = np.indices(matrix.shape)
    sums = np.bincount((columns - rows + NUM_PITCHES).ravel(), matrix.ravel(), 2 * NUM_PITCHES)
    return sums[offsets + NUM_PITCHES]


def _fundamental(profile: np.ndarray) -> int:
    def odd(shift: int) -> float:
        places = shift - _INTERVALS[0] + np.array(list(_ODD_HARMONICS))
        return float(profile[places] @ list(_ODD_HARMONICS.values()))

    strongest = max(map(odd, (-24, -12, 0, 12, 24)))
    for shift in (-24, -12, 0, 12):
        least = _SURELY_ABSENT if shift == 0 else _SURELY_SOUNDS
        if odd(shift) >= least * strongest:
            return shift
    return 24
