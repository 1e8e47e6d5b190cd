"""MT3's log-mel spectrogram, for NumPy and JAX. `spectrograms` has the same for TensorFlow.

The input is marked frames: each frame holds 128 samples and then a mark, which is 1 for audio and
0 for padding. Without the mark, padding could not be told from silence.
"""

import functools
from typing import Any

import numpy as np

from mt3_events.notes.timing import FRAME_SAMPLES, SAMPLE_RATE

FFT_SIZE = 2048
MEL_BINS = 512
MEL_LO_HZ = 20.0
MEL_HI_HZ = 7600.0
SILENCE = 1e-5  # What a bin of 0 becomes before the logarithm.
RAW_DEPTH = FRAME_SAMPLES + 1  # The size of a marked frame.

_FRAMES_PER_WINDOW = FFT_SIZE // FRAME_SAMPLES
_MEL_BREAK_HZ = 700  # The mel scale is about linear below this, and logarithmic above it.
_NUM_BANDS = 16


def mark_frames(samples: np.ndarray, length: int) -> np.ndarray:
    """Cuts samples into marked frames, as a task with `raw_frames` gives them.

    Args:
        samples: [samples] at 16 kHz, which must fit in `length` frames.
        length: The number of frames to pad to.

    Returns:
        [length, RAW_DEPTH].
    """
    padding = length * FRAME_SAMPLES - len(samples)
    frames = np.pad(samples, (0, padding)).reshape(length, -1)
    holds_audio = np.arange(length) * FRAME_SAMPLES < len(samples)
    return np.concatenate([frames, holds_audio[:, None]], axis=1)


def log_mel(marked: Any) -> Any:
    """Computes the log-mel spectrogram of marked frames.

    Args:
        marked: A NumPy or JAX array [..., length, RAW_DEPTH].

    Returns:
        An array of the same library, [..., length, MEL_BINS]. Frames of padding are all zeros.
    """
    xp = marked.__array_namespace__()  # numpy or jax.numpy.
    windows = _windows(marked[..., :-1])
    periodic_hann = np.hanning(FFT_SIZE + 1)[:-1].astype(np.float32)
    magnitude = xp.abs(xp.fft.rfft(windows * periodic_hann))
    bands = [magnitude[..., fft_bins] @ weights for fft_bins, weights in _mel_bands()]
    mel = xp.concatenate(bands, axis=-1)
    marks = marked[..., -1:]
    return xp.log(xp.where(mel <= 0, SILENCE, mel)) * marks


def mel_edges() -> np.ndarray:
    """Returns [MEL_BINS + 2]: the centres of the bins, with one more point at each end.

    The unit is `log(1 + hertz / 700)`, which is the mel scale without its constant factor.
    """
    return np.linspace(_to_mel(MEL_LO_HZ), _to_mel(MEL_HI_HZ), MEL_BINS + 2)


def split_bands(matrix: np.ndarray) -> list[tuple[slice, np.ndarray]]:
    """Splits a mel matrix into small blocks, which are faster to multiply by than the whole.

    Neighbouring mel bins draw on neighbouring FFT bins, so the blocks hold all that is not zero.

    Args:
        matrix: Weights [FFT bins, mel bins].

    Returns:
        For each band of neighbouring mel bins, the FFT bins that it draws on and their weights.
    """
    num_bands = min(_NUM_BANDS, matrix.shape[1])
    bands = []
    for weights in np.array_split(matrix, num_bands, axis=1):
        is_used = np.asarray(weights.any(axis=1))
        unused_below = int(is_used.argmax())
        unused_above = int(is_used[::-1].argmax())
        fft_bins = slice(unused_below, len(is_used) - unused_above)
        bands.append((fft_bins, weights[fft_bins]))
    return bands


def _windows(frames: Any) -> Any:
    """Returns [..., length, FFT_SIZE]: the samples from each frame on, with zeros past the end."""
    xp = frames.__array_namespace__()
    length = frames.shape[-2]
    padding = [(0, 0)] * frames.ndim
    padding[-2] = (0, _FRAMES_PER_WINDOW - 1)
    padded = xp.pad(frames, padding)
    shifted = [padded[..., shift : shift + length, :] for shift in range(_FRAMES_PER_WINDOW)]
    return xp.concatenate(shifted, axis=-1)


def _to_mel(hertz: float | np.ndarray) -> Any:
    return np.log1p(hertz / _MEL_BREAK_HZ)


@functools.cache
def _mel_bands() -> list[tuple[slice, np.ndarray]]:
    """Returns the mel matrix in bands. Each bin is a triangle that ends at its neighbours."""
    edges = mel_edges()
    centres = edges[1:-1]
    spacing = edges[1] - edges[0]
    fft_mels = _to_mel(np.fft.rfftfreq(FFT_SIZE, 1 / SAMPLE_RATE))
    triangles = 1 - np.abs(fft_mels[:, None] - centres) / spacing
    return split_bands(np.maximum(triangles, 0).astype(np.float32))
