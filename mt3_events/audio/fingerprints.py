"""Tells whether two signals are one recording, whatever their format, rate or level."""

import numpy as np
import soxr

from mt3_events.notes.timing import SAMPLE_RATE

# Encoders add up to this much before and after a recording.
PADDING_SAMPLES = SAMPLE_RATE // 5
_WINDOW = 2048
_HOP = _WINDOW // 4
_WINDOWS_AT_ONCE = 256
# Below 3.4 kHz, which a copy at 8 kHz still has.
_BAND_EDGES = np.rint(np.geomspace(100, 3400, 25) * _WINDOW / SAMPLE_RATE).astype(int)
_FLOOR = 0.01  # Of the mean energy. Lossy formats change what is far quieter than the rest.

_COMPARED_SAMPLES = 10 * SAMPLE_RATE
_COMPARED_RATE = 4000  # At low frequencies, a delay of a part of a sample does no harm.
_LEAST_CORRELATION = 0.95


def fingerprint(samples: np.ndarray, num_spans: int) -> np.ndarray:
    """Returns the level of each band in each of some overlapping spans of time, in decibels.

    Levels are relative to their mean, so a gain changes none. Silence gives zeros.
    """
    padded = np.pad(samples, _WINDOW)
    windows = np.lib.stride_tricks.sliding_window_view(padded, _WINDOW)[::_HOP]
    firsts = range(0, len(windows), _WINDOWS_AT_ONCE)
    energy = np.concatenate([_band_energy(windows[n : n + _WINDOWS_AT_ONCE]) for n in firsts])

    # Each span fades in and out, so that a small delay moves little energy across its edges.
    time = np.linspace(-1, num_spans, len(energy))
    weights = np.maximum(1 - np.abs(time - np.arange(num_spans)[:, None]), 0)
    energy = (weights @ energy).ravel()
    if not energy.any():
        return np.zeros(len(energy))
    return 10 * np.log10(energy / energy.mean() + _FLOOR)


def waves_agree(one: np.ndarray, other: np.ndarray) -> bool:
    """Returns whether the loudest ten seconds of one signal are in the other at that time."""
    from scipy import signal  # Slow to import, and seldom needed.

    firsts = np.arange(0, len(one), _COMPARED_SAMPLES)
    first = firsts[np.add.reduceat(np.square(one), firsts).argmax()]
    excerpt = _low_passed(one[first : first + _COMPARED_SAMPLES])
    padded = np.pad(other, (PADDING_SAMPLES, 2 * PADDING_SAMPLES))
    around = _low_passed(padded[first : first + len(excerpt) + 2 * PADDING_SAMPLES])

    products = np.abs(signal.correlate(around, excerpt, "valid"))
    delay = products.argmax()
    norms = np.linalg.norm(excerpt) * np.linalg.norm(around[delay : delay + len(excerpt)])
    return bool(products[delay] > _LEAST_CORRELATION * norms)


def _band_energy(windows: np.ndarray) -> np.ndarray:
    spectrum = np.fft.rfft(windows * np.hanning(_WINDOW))[:, : _BAND_EDGES[-1]]
    return np.add.reduceat(np.square(np.abs(spectrum)), _BAND_EDGES[:-1], axis=1)


def _low_passed(samples: np.ndarray) -> np.ndarray:
    coarse = soxr.resample(samples, SAMPLE_RATE, _COMPARED_RATE)
    return soxr.resample(coarse, _COMPARED_RATE, SAMPLE_RATE)
