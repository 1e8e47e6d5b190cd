"""Steps on the samples of whole pieces."""

from collections.abc import Sequence

import numpy as np


def summed(stems: Sequence[np.ndarray]) -> np.ndarray:
    mix = np.zeros(max(map(len, stems)), np.float32)
    for stem in stems:
        mix[: len(stem)] += stem
    return mix


def quantise(*signals: np.ndarray) -> tuple[list[np.ndarray], float]:
    """Returns int16 samples and their one scale, overwriting the signals.

    The scale is the least power of two at which the peak fits. So loud audio is not clipped, quiet
    audio keeps 16 bits, and 16-bit audio is exact.
    """
    peaks = (max(float(s.max()) / 32767, float(s.min()) / -32768) for s in signals)
    scale = 2.0 ** float(np.ceil(np.log2(max(*peaks, 2.0**-60))))
    for samples in signals:
        samples *= np.float32(1 / scale)
    return [np.rint(samples, out=samples).astype(np.int16) for samples in signals], scale
