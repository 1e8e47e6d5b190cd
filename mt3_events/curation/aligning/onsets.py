"""Places each note at its own onset, near that of its chord.

A note is listened for in the partials that it shares least with the other notes that sound. A
struck note rises at once. A bowed, blown or sung one swells, and lies farther from its chord.
"""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from mt3_events.curation.aligning import chords, features
from mt3_events.curation.aligning.features import Heard
from mt3_events.curation.labels.onset_evidence import harmonic_sums
from mt3_events.curation.labels.semitone_spectrogram import FRAME_RATE, LOWEST_PITCH, NUM_BANDS
from mt3_events.notes.columns import Notes

# A track is struck if its notes' level falls by this much between these two frames of theirs.
_EARLY_FRAME = 3
_LATE_FRAME = 12
_STRUCK_FALL = 0.1
_NOTES_AT_ONCE = 2000
_JUST_AFTER_SECONDS = 0.03


class _Attack(NamedTuple):
    """How a kind of note begins. Times are in frames.

    Attributes:
        rise: The frames before and after an onset whose levels are compared.
        rise_weight: What a rise of 1 in the note's own partials counts as evidence.
        spread: How far it usually lies from its chord.
        delay: By how much its steepest rise follows its onset.
    """

    rise: int
    rise_weight: float
    spread: float
    delay: float


_STRUCK = _Attack(rise=2, rise_weight=4.0, spread=0.9, delay=0.6)
_SWELLING = _Attack(rise=3, rise_weight=6.0, spread=2.5, delay=0.1)


def place(heard: Heard, notes: Notes, expected: np.ndarray) -> np.ndarray:
    """Returns the seconds at which notes are played.

    Args:
        heard: The recording.
        notes: A passage of the score, by onset.
        expected: For each note, the seconds of the audio at which its chord is played.
    """
    times, chord_of_note = chords.group(notes.start)
    roll = features.sounding_at(notes[~notes.is_drum], times + _JUST_AFTER_SECONDS)
    all_partials = roll @ harmonic_sums().T
    is_struck = _are_struck(heard, notes, expected)
    onsets = np.empty(len(notes))
    for attack, members in (_STRUCK, is_struck), (_SWELLING, ~is_struck):
        for some in np.array_split(np.flatnonzero(members), len(notes) // _NOTES_AT_ONCE + 1):
            around = all_partials[chord_of_note[some]]
            onsets[some] = _placed(heard, notes[some], expected[some], around, attack)
    return onsets


def _are_struck(heard: Heard, notes: Notes, expected: np.ndarray) -> np.ndarray:
    """Marks drums, and the tracks whose notes decay. A score's programs often say nothing."""
    band = (notes.pitch - LOWEST_PITCH).clip(0, NUM_BANDS - 1)
    frames = features.frame_at(expected) + np.array([[_EARLY_FRAME], [_LATE_FRAME]])
    early, late = heard.levels[frames.clip(0, len(heard.levels) - 1), band]
    _, track = np.unique(notes.track, return_inverse=True)
    falls = np.bincount(track, early - late) / np.bincount(track)
    return (falls > _STRUCK_FALL)[track] | notes.is_drum


def _placed(
    heard: Heard, notes: Notes, expected: np.ndarray, around: np.ndarray, attack: _Attack
) -> np.ndarray:
    """Returns the mean of the frames near each note, weighed by their odds of being its onset."""
    reach = round(3 * attack.spread) + 1
    steps = np.arange(-reach - attack.rise, reach + attack.rise + 1)
    frames = (features.frame_at(expected)[:, None] + steps).clip(0, len(heard.levels) - 1)

    own = harmonic_sums().T[notes.pitch] * ~notes.is_drum[:, None]
    weights = own**2 / np.maximum(around, own + 1e-9)
    weights /= weights.sum(axis=1, keepdims=True) + 1e-9
    levels = np.einsum("nfb,nb->nf", heard.levels[frames], weights)
    before_and_after = np.sign(np.arange(-attack.rise, attack.rise + 1)) / attack.rise
    rises = sliding_window_view(levels, len(before_and_after), axis=1) @ before_and_after

    inner = slice(attack.rise, -attack.rise)
    frames = frames[:, inner]
    gains = chords.evidence_at(heard, notes, frames) + attack.rise_weight * rises
    gains -= (steps[inner] / attack.spread) ** 2 / 2
    odds = np.exp(gains - gains.max(axis=1, keepdims=True))
    return ((odds * frames).sum(axis=1) / odds.sum(axis=1) - attack.delay) / FRAME_RATE
