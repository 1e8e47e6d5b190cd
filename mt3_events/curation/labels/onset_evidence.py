"""How much the audio speaks for a note's onset, at every frame and pitch.

A pitched note raises its harmonics above the bands beside them. A drum raises a whole register.
Evidence is in standard deviations over the piece, so notes that are not played average about 0.
"""

import dataclasses

import numpy as np

from mt3_events.curation.labels.semitone_spectrogram import FRAME_RATE, LOWEST_PITCH, NUM_BANDS
from mt3_events.notes.columns import NUM_PITCHES

# The first harmonics, as semitones above the fundamental, and their weights.
_HARMONICS = {0: 1.0, 12: 0.8, 19: 0.6, 24: 0.5, 28: 0.4, 31: 0.3}
_NEIGHBOURS = 7  # The bands that one is compared with, itself among them.

# Levels are logarithmic above a floor, which follows the loudest band of the seconds around.
_FLOOR = 0.02
_FLOOR_SECONDS = 3
_QUIETEST_TOP = 0.03  # Of the piece's, so that the noise in a pause is not raised to music.

# The registers in which kick drums, most other drums, and cymbals are heard, as bands.
_DRUM_BANDS = (slice(5, 28), slice(28, 76), slice(84, NUM_BANDS))
_KICKS = (35, 36)
_CYMBALS = (22, 26, 42, 44, 46, 49, 51, 52, 53, 54, 55, 57, 59, 69, 70, 80, 81, 82)
_REGISTER_OF_DRUM = np.ones(NUM_PITCHES, int)
_REGISTER_OF_DRUM[list(_KICKS)] = 0
_REGISTER_OF_DRUM[list(_CYMBALS)] = 2


@dataclasses.dataclass(frozen=True)
class Evidence:
    """The evidence for onsets in a piece's audio.

    Attributes:
        pitched: float32 [frames, pitches].
        drums: float32 [frames, registers].
    """

    pitched: np.ndarray
    drums: np.ndarray

    @classmethod
    def of(cls, levels: np.ndarray) -> "Evidence":
        """Measures it in the result of `compressed`."""
        rise = rises(levels)
        pitched = rise @ (peak_filter() @ harmonic_sums())
        drums = np.stack([rise[:, bands].mean(axis=1) for bands in _DRUM_BANDS], axis=1)
        # A hit stands so far above silence that it is heard as it enters the window, a frame early.
        drums[1:-1] = drums[:-2]
        return cls(_standardised(pitched, axis=None), _standardised(drums, axis=0))


def compressed(magnitudes: np.ndarray) -> np.ndarray:
    """Returns levels in which a quiet note counts nearly as much as a loud one."""
    from scipy import ndimage  # Slow to import, and few commands need it.

    top = ndimage.maximum_filter1d(magnitudes.max(axis=1), _FLOOR_SECONDS * FRAME_RATE)
    top = np.maximum(top, max(top.max() * _QUIETEST_TOP, 1e-9))
    levels = magnitudes / (top[:, None] * _FLOOR)
    return np.log1p(levels, out=levels)


def rises(levels: np.ndarray) -> np.ndarray:
    """Returns by how much each band rises across each frame, or 0 where it falls."""
    rise = np.zeros_like(levels)
    np.subtract(levels[2:], levels[:-2], out=rise[1:-1])
    return np.maximum(rise, 0, out=rise)


def peak_filter() -> np.ndarray:
    """Returns the [bands, bands] matrix that takes from each band the mean of its neighbours."""
    bands = np.arange(NUM_BANDS)
    is_near = np.abs(bands[:, None] - bands) <= _NEIGHBOURS // 2
    return (np.eye(NUM_BANDS) - is_near / is_near.sum(axis=0)).astype(np.float32)


def drum_registers(pitches: np.ndarray) -> np.ndarray:
    """Returns the column of `Evidence.drums` for each drum."""
    return _REGISTER_OF_DRUM[pitches]


def harmonic_sums() -> np.ndarray:
    """Returns the [bands, pitches] matrix that adds up each pitch's harmonics."""
    sums = np.zeros((NUM_BANDS, NUM_PITCHES), np.float32)
    for interval, weight in _HARMONICS.items():
        sums += weight * np.eye(NUM_BANDS, NUM_PITCHES, LOWEST_PITCH - interval)
    return sums


def _standardised(values: np.ndarray, axis: int | None) -> np.ndarray:
    values -= values.mean(axis=0)
    values /= values.std(axis=axis) + 1e-9
    return values
