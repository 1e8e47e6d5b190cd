"""The log-mel spectrogram in JAX, with the constants of `spectrograms`."""

import jax
import jax.numpy as jnp
import numpy as np

from mt3_events import spectrograms
from mt3_events.notes.timing import FRAME_SAMPLES

RAW_DEPTH = FRAME_SAMPLES + 1


def mark_frames(samples: np.ndarray, length: int) -> np.ndarray:
    """Returns [length, RAW_DEPTH], as a task with `raw_frames` gives it."""
    frames = np.pad(samples, (0, length * FRAME_SAMPLES - len(samples))).reshape(length, -1)
    marks = np.arange(length) * FRAME_SAMPLES < len(samples)
    return np.concatenate([frames, marks[:, None]], axis=1)


def log_mel(marked: jax.Array) -> jax.Array:
    """Turns [batch, length, RAW_DEPTH] into log-mel bins, and frames of padding into zeros."""
    window, bands = spectrograms.constants(spectrograms.SpectrogramConfig())
    length, spanned = marked.shape[1], spectrograms.FFT_SIZE // FRAME_SAMPLES
    frames = jnp.pad(marked[..., :-1], [(0, 0), (0, spanned - 1), (0, 0)])
    windows = jnp.concatenate([frames[:, i : i + length] for i in range(spanned)], axis=-1)
    magnitude = jnp.abs(jnp.fft.rfft(windows * window))
    # By default an accelerator multiplies with fewer bits.
    parts = [jnp.dot(magnitude[..., rows], weights, precision="highest") for rows, weights in bands]
    mel = jnp.concatenate(parts, axis=-1)
    return jnp.log(jnp.where(mel <= 0, spectrograms.SILENCE, mel)) * marked[..., -1:]
