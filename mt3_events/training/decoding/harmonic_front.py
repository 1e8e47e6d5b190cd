"""An optional front of the encoder: a small convolution over each pitch's harmonics.

Its weights are the same for every pitch, so a small model need not learn each pitch on its own.
Training and decoding both run this function.
"""

import functools
from collections.abc import Mapping

import jax
import jax.numpy as jnp
import numpy as np

from mt3_events.audio.mel_filters import SpectrogramConfig, bin_hertz

_PITCHES = np.arange(21, 109)
_BANDS_A_SEMITONE = 2
_BANDS_AN_OCTAVE = 12 * _BANDS_A_SEMITONE
_HARMONICS = np.array([0.5, 1, 2, 3, 4, 5, 6, 8])
# In bands from a pitch: each harmonic with its flanks, and the semitones beside the fundamental.
_OFFSETS = np.union1d(
    np.rint(_BANDS_AN_OCTAVE * np.log2(_HARMONICS)).astype(int)[:, None] + [-1, 0, 1],
    [-_BANDS_A_SEMITONE, _BANDS_A_SEMITONE],
)
_BANDS_OF_PITCHES = _PITCHES[:, None] * _BANDS_A_SEMITONE + _OFFSETS
# A frame's window reaches 128 ms ahead, so an onset shows in the frames before its own.
_CONTEXT_SECONDS = (-0.12, -0.08, -0.04, 0, 0.04)
_LOG_RANGE = 7  # Below the segment's peak, in natural logarithms: 61 dB.
_OUTPUTS_A_PITCH = 2

DEPTH = len(_PITCHES) * _OUTPUTS_A_PITCH


def weight_shapes(channels: int) -> dict[str, tuple[int, int]]:
    """Returns the shape of each weight, by its name."""
    return {
        "harmonics_kernel": (len(_OFFSETS), channels),
        "harmonics_bias": (1, channels),
        "context_kernel": (len(_CONTEXT_SECONDS) * channels, channels),
        "context_bias": (len(_PITCHES), channels),
        "hidden_kernel": (channels, channels),
        "output_kernel": (channels, _OUTPUTS_A_PITCH),
    }


def apply(
    weights: Mapping[str, jax.Array], log_mel: jax.Array, config: SpectrogramConfig
) -> jax.Array:
    """Turns [batch, frames, mel bins] into [batch, frames, DEPTH], whatever their level."""
    batch_size, num_frames, _ = log_mel.shape
    bands = jnp.exp(log_mel) @ _band_filters(config)
    levels = jnp.log(bands / bands.max(axis=(1, 2), keepdims=True) + np.exp(-_LOG_RANGE))
    harmonics = (levels / 2 + 2)[..., _BANDS_OF_PITCHES]  # About from -1.5 to 2.
    hidden = jax.nn.relu(harmonics @ weights["harmonics_kernel"] + weights["harmonics_bias"])

    shifts = [round(seconds * config.frames_per_second) for seconds in _CONTEXT_SECONDS]
    reach = max(map(abs, shifts))
    padded = jnp.pad(hidden, [(0, 0), (reach, reach), (0, 0), (0, 0)])
    context = jnp.concatenate([padded[:, reach + shift :][:, :num_frames] for shift in shifts], -1)
    hidden = jax.nn.relu(context @ weights["context_kernel"] + weights["context_bias"])
    hidden += jax.nn.relu(hidden @ weights["hidden_kernel"])
    return (hidden @ weights["output_kernel"]).reshape(batch_size, num_frames, DEPTH)


@functools.cache
def _band_filters(config: SpectrogramConfig) -> np.ndarray:
    """Returns [mel bins, bands]: a triangle around each band, at least one mel bin wide."""
    mel_hertz = bin_hertz(config)
    pitches = np.arange(_BANDS_OF_PITCHES.max() + 1) / _BANDS_A_SEMITONE
    centres = 440 * 2 ** ((pitches - 69) / 12)
    mel_spacing = np.interp(centres, mel_hertz, np.gradient(mel_hertz))
    widths = np.maximum(centres * (2 ** (1 / _BANDS_AN_OCTAVE) - 1), mel_spacing)
    return np.maximum(1 - np.abs(mel_hertz[:, None] - centres) / widths, 0).astype(np.float32)
