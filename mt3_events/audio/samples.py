"""Mixes and quantises the samples of whole pieces."""

from collections.abc import Iterable, Sequence

import numpy as np

_INT16_MAX = 32767
_INT16_MIN = -32768
_SMALLEST_SCALE = 2.0**-60  # Gives silence a scale that can be divided by.


def summed(stems: Sequence[np.ndarray]) -> np.ndarray:
    """Returns the float32 sum of stems that start together. It is as long as the longest."""
    mix = np.zeros(max(len(stem) for stem in stems), np.float32)
    for stem in stems:
        mix[: len(stem)] += stem
    return mix


def scale_for(signals: Iterable[np.ndarray]) -> float:
    """Returns the least power of two by which int16 values reach the signals' peak."""
    least_scale = max([*map(_least_scale, signals), _SMALLEST_SCALE])
    return 2.0 ** float(np.ceil(np.log2(least_scale)))


def as_stored(samples: np.ndarray, scale: float) -> np.ndarray:
    """Returns float32 samples as a dataset gives them back: rounded to 16 bits."""
    return np.rint(samples * np.float32(1 / scale)) * np.float32(scale)


def quantise(*signals: np.ndarray) -> tuple[list[np.ndarray], float]:
    """Turns float samples into int16, with one scale for all the signals.

    The scale is the least power of two at which the peak fits. So loud audio is not clipped, quiet
    audio keeps 16 bits, and 16-bit audio is exact.

    Args:
        *signals: float32 [samples] each. They are overwritten, to save memory.

    Returns:
        The int16 samples of each signal, and the scale to multiply them by to get it back.
    """
    scale = scale_for(signals)
    for samples in signals:
        samples *= np.float32(1 / scale)
    quantised = [np.rint(samples, out=samples).astype(np.int16) for samples in signals]
    return quantised, scale


def _least_scale(samples: np.ndarray) -> float:
    """Returns the least number that the samples can be divided by to fit int16."""
    return max(float(samples.max()) / _INT16_MAX, float(samples.min()) / _INT16_MIN)


def root_mean_square(samples: np.ndarray) -> float:
    """Returns the level of some samples, where full scale is 1."""
    # `np.dot` would start threads, and their number would change the last digits.
    return float(np.sqrt(np.einsum("s,s->", samples, samples) / len(samples)))
