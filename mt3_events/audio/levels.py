"""Brings a segment to the level at which a model heard its training examples."""

import numpy as np

from mt3_events.audio.samples import root_mean_square
from mt3_events.base.errors import InputError

# `PEAK` divides by the peak, as a mix does. A number is a root mean square in decibels.
InputLevel = str | float | None
PEAK = "peak"
MAX_GAIN_DECIBELS = 30  # Or near silence would become loud noise.


def check_level(level: InputLevel) -> None:
    """Raises InputError unless a level is one of the three kinds."""
    if level not in (None, PEAK) and not (isinstance(level, int | float) and -100 <= level <= 0):
        raise InputError(f"The level is {level!r}; use None, {PEAK!r} or -100 to 0 decibels")


def levelled(samples: np.ndarray, level: InputLevel) -> np.ndarray:
    """Returns float32 samples of any shape at a level. Silence stays as it is."""
    if level is None or not samples.any():
        return samples
    if isinstance(level, str):
        return samples / np.abs(samples).max()
    gain = 10 ** (level / 20) / root_mean_square(samples.ravel())
    return samples * np.float32(min(gain, 10 ** (MAX_GAIN_DECIBELS / 20)))
