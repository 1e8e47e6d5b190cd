"""Colours an example as microphones and mixing desks do: `Equaliser` and `BandLimit`."""

import dataclasses
import functools
import math

import numpy as np

from mt3_events.augmentation.effect import Effect, check_range, log_uniform
from mt3_events.augmentation.example import Example
from mt3_events.notes.timing import SAMPLE_RATE

_LOWEST_CENTRE_HZ = 50
_HIGHEST_CENTRE_HZ = 7000
_QUALITIES = (0.4, 1.4)  # Bands of about three octaves to one.
_LOWEST_CUT_HZ = 20
_HIGHEST_CUT_HZ = 7800
# In digital silence a filter's state would decay to subnormal numbers, which are very slow.
_AGAINST_SUBNORMALS = 1e-12


@dataclasses.dataclass(frozen=True)
class Equaliser(Effect):
    """Raises or lowers some wide bands, which are spread over 50 Hz to 7 kHz.

    Attributes:
        max_db: Each band's gain is uniform between minus and plus this many decibels, 0 to 30.
        num_bands: From 1 to 16.
        probability: The share of the examples that it changes.

    Raises:
        InputError: A value is out of its range.
    """

    max_db: float = 12.0
    num_bands: int = 4

    def _check(self) -> None:
        check_range(self, "max_db", 0, 30)
        check_range(self, "num_bands", 1, 16)

    def _apply(self, example: Example, rng: np.random.Generator) -> Example:
        span = _HIGHEST_CENTRE_HZ / _LOWEST_CENTRE_HZ
        sections = []
        bands = []
        for band in range(int(self.num_bands)):
            centre = _LOWEST_CENTRE_HZ * span ** ((band + rng.random()) / int(self.num_bands))
            decibels = rng.uniform(-self.max_db, self.max_db)
            sections.append(_peak(centre, decibels, log_uniform(rng, *_QUALITIES)))
            bands.append(f"{decibels:+.0f} dB at {centre:.0f} Hz")
        return _filtered(example, np.array(sections), f"equaliser of {', '.join(bands)}")


@dataclasses.dataclass(frozen=True)
class BandLimit(Effect):
    """Cuts the bass and the treble, as a small microphone, a telephone or a low bit rate does.

    Attributes:
        max_low_hz: The band starts at 20 Hz to this, at most 1,000.
        min_high_hz: It ends at this, from 2,000, to 7,800 Hz.
        probability: The share of the examples that it changes.

    Raises:
        InputError: A value is out of its range.
    """

    max_low_hz: float = 300.0
    min_high_hz: float = 3400.0

    def _check(self) -> None:
        check_range(self, "max_low_hz", _LOWEST_CUT_HZ, 1000)
        check_range(self, "min_high_hz", 2000, _HIGHEST_CUT_HZ)

    def _apply(self, example: Example, rng: np.random.Generator) -> Example:
        # Designing a filter takes longer than running it, so the edges are rounded and remembered.
        low = round(log_uniform(rng, _LOWEST_CUT_HZ, self.max_low_hz), -1)
        high = round(log_uniform(rng, self.min_high_hz, _HIGHEST_CUT_HZ), -2)
        sections = np.concatenate([_cut("highpass", low, 2), _cut("lowpass", high, 4)])
        return _filtered(example, sections, f"band of {low:.0f} to {high:.0f} Hz")


def _peak(centre: float, decibels: float, quality: float) -> list[float]:
    """Returns a second-order section, after Bristow-Johnson's Audio EQ Cookbook."""
    angle = 2 * math.pi * centre / SAMPLE_RATE
    width = math.sin(angle) / (2 * quality)
    height = 10 ** (decibels / 40)
    numerator = [1 + width * height, -2 * math.cos(angle), 1 - width * height]
    denominator = [1 + width / height, -2 * math.cos(angle), 1 - width / height]
    return [term / denominator[0] for term in numerator + denominator]


@functools.cache
def _cut(kind: str, frequency: float, order: int) -> np.ndarray:
    import scipy.signal

    return scipy.signal.butter(order, frequency, kind, fs=SAMPLE_RATE, output="sos")


def _filtered(example: Example, sections: np.ndarray, change: str) -> Example:
    # Importing this takes most of a second, which a stream without filters is spared.
    import scipy.signal

    audio = scipy.signal.sosfilt(sections.astype(np.float32), example.audio + _AGAINST_SUBNORMALS)
    return example.replace(audio=audio, change=change)
