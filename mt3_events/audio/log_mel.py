"""The log-mel spectrogram for NumPy and JAX. The twin of `spectrograms`, which is TensorFlow's."""

import functools
from typing import Any

import numpy as np

from mt3_events.notes.timing import FRAME_SAMPLES, SAMPLE_RATE

FFT_SIZE = 2048
MEL_BINS, MEL_LO_HZ, MEL_HI_HZ = 512, 20.0, 7600.0
SILENCE = 1e-5
RAW_DEPTH = FRAME_SAMPLES + 1
_NUM_BANDS = 16


def mark_frames(samples: np.ndarray, length: int) -> np.ndarray:
    """Returns [length, RAW_DEPTH], as a task with `raw_frames` gives it."""
    frames = np.pad(samples, (0, length * FRAME_SAMPLES - len(samples))).reshape(length, -1)
    marks = np.arange(length) * FRAME_SAMPLES < len(samples)
    return np.concatenate([frames, marks[:, None]], axis=1)


def log_mel(marked: Any) -> Any:
    """Turns [..., length, RAW_DEPTH] into log-mel bins, and frames of padding into zeros."""
    xp, length, spanned = marked.__array_namespace__(), marked.shape[-2], FFT_SIZE // FRAME_SAMPLES
    frames = xp.pad(marked[..., :-1], [(0, 0)] * (marked.ndim - 2) + [(0, spanned - 1), (0, 0)])
    windows = xp.concatenate([frames[..., i : i + length, :] for i in range(spanned)], axis=-1)
    magnitude = xp.abs(xp.fft.rfft(windows * np.hanning(FFT_SIZE + 1)[:-1].astype(np.float32)))
    mel = xp.concatenate([magnitude[..., rows] @ weights for rows, weights in _bands()], axis=-1)
    return xp.log(xp.where(mel <= 0, SILENCE, mel)) * marked[..., -1:]


def mel_edges() -> np.ndarray:
    """Returns the mels of the bins' centres, with one more at each end."""
    return np.linspace(np.log1p(MEL_LO_HZ / 700), np.log1p(MEL_HI_HZ / 700), MEL_BINS + 2)


def split_bands(matrix: np.ndarray) -> list[tuple[slice, np.ndarray]]:
    """Returns a mel matrix as blocks, with the FFT bins that each one weighs.

    Neighbouring mel bins draw on neighbouring FFT bins, so the blocks hold all that is not zero.
    """
    bands = []
    for block in np.array_split(matrix, min(_NUM_BANDS, matrix.shape[1]), axis=1):
        used = np.asarray(block.any(axis=1))
        rows = slice(int(used.argmax()), len(used) - int(used[::-1].argmax()))
        bands.append((rows, block[rows]))
    return bands


@functools.cache
def _bands() -> list[tuple[slice, np.ndarray]]:
    edges, mels = mel_edges(), np.log1p(np.fft.rfftfreq(FFT_SIZE, 1 / SAMPLE_RATE) / 700)
    triangles = 1 - np.abs(mels[:, None] - edges[1:-1]) / (edges[1] - edges[0])
    return split_bands(np.maximum(triangles, 0).astype(np.float32))
