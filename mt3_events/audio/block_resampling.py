"""Resamples a short window by a simple fraction, without the filter design that soxr repeats.

At the speed `p / q`, every `q` samples out are the same weighted sums of `p` samples in and their
neighbours. So the whole is one product of the input's blocks with a matrix that can be remembered.
"""

import fractions
import functools
import math

import numpy as np

_MAX_DENOMINATOR = 100
_LEAST_BLOCK = 48
# A windowed sinc that passes 91% of the band, as soxr's does, and lets aliases through at -70 dB.
_ZERO_CROSSINGS = 48
_CUTOFF = 0.955
_KAISER_BETA = 7
_BLOCKS_AT_ONCE = 8  # For a larger product, BLAS would start threads.


def simple_speed(speed: float) -> fractions.Fraction:
    """Returns the nearest speed that `resample` takes. From 0.5 to 2, it is within 9 cents."""
    return fractions.Fraction(speed).limit_denominator(_MAX_DENOMINATOR)


def resample(samples: np.ndarray, speed: fractions.Fraction) -> np.ndarray:
    """Returns float32 samples that play `speed` times as fast, with no delay."""
    weights, step = _weights(speed)
    width, block = weights.shape
    num_out = round(len(samples) / speed)
    num_blocks = _BLOCKS_AT_ONCE * (num_out // (block * _BLOCKS_AT_ONCE) + 1)
    reach = (width - step) // 2
    padded = np.zeros(num_blocks * step + 2 * reach, np.float32)
    padded[reach : reach + len(samples)] = samples
    blocks = np.lib.stride_tricks.sliding_window_view(padded, width)[::step].copy()
    return (blocks.reshape(-1, _BLOCKS_AT_ONCE, width) @ weights).ravel()[:num_out]


@functools.lru_cache(maxsize=1024)
def _weights(speed: fractions.Fraction) -> tuple[np.ndarray, int]:
    """Returns a block's [samples in, samples out] weights, and the samples in that it advances."""
    repeats = math.ceil(_LEAST_BLOCK / speed.denominator)
    step = speed.numerator * repeats
    band = min(1, 1 / float(speed))
    reach = math.ceil(_ZERO_CROSSINGS / band)
    places_out = np.arange(speed.denominator * repeats) * float(speed)
    distances = np.arange(-reach, step + reach)[:, None] - places_out
    nearness = np.maximum(1 - (distances / reach) ** 2, 0)
    window = np.i0(_KAISER_BETA * np.sqrt(nearness)) / np.i0(_KAISER_BETA) * (nearness > 0)
    weights = _CUTOFF * band * np.sinc(_CUTOFF * band * distances) * window
    return weights.astype(np.float32), step
