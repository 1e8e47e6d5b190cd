"""MT3's log-mel spectrogram, without TensorFlow.

`log_mel` runs the compiled `_log_mel_kernel.c`. `plain_log_mel` states the same in NumPy or JAX. It
serves inside a model, and where the package was installed without a compiler.
"""

import functools
import logging
import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from mt3_events.audio import mel_filters
from mt3_events.audio.mel_filters import FFT_SIZE, MT3_SPECTROGRAM, SILENCE, SpectrogramConfig
from mt3_events.base.errors import InputError

_logger = logging.getLogger(__name__)


def log_mel(
    samples: ArrayLike,
    spectrogram_config: SpectrogramConfig = MT3_SPECTROGRAM,
    out: np.ndarray | None = None,
) -> np.ndarray:
    """Computes the log-mel spectrogram of one segment, as the tasks do.

    Frame i is the Hann window of 2,048 samples from sample `i * hop_width` on, with zeros past the
    end. A model is trained on segments that end so. Cut longer audio into segments first.

    Args:
        samples: Mono audio at the config's sample rate, as floats of shape [samples].
        spectrogram_config: The sample rate, the hop and the number of mel bins.
        out: Memory for the result, of its type and shape, which the compiled routine fills.

    Returns:
        The natural logarithm of the mel magnitudes, as float32 [frames, num_mel_bins], with
        `ceil(samples / hop_width)` frames. A magnitude of 0 is taken as 1e-5.

    Raises:
        InputError: The samples are no vector of floats, or the rate is too low for the mel bins.

    Example:
        >>> import numpy as np
        >>> import mt3_events as me
        >>> me.log_mel(np.sin(2 * np.pi * 440 * np.arange(16000) / 16000)).shape
        (125, 512)
    """
    if np.asarray(samples).dtype.kind != "f":
        raise InputError("The samples must be floats from -1 to 1; divide int16 by 32768")
    samples = np.asarray(samples, np.float32, order="C")
    if samples.ndim != 1:
        raise InputError(f"The samples have the shape {samples.shape}; expected one mono vector")
    hop_width = spectrogram_config.hop_width
    num_frames = math.ceil(len(samples) / hop_width)
    kernel = _kernel()
    if kernel is None:
        frames = np.pad(samples, (0, -len(samples) % hop_width)).reshape(num_frames, hop_width)
        return plain_log_mel(frames, spectrogram_config)
    shape = (num_frames, spectrogram_config.num_mel_bins)
    spectrogram = np.empty(shape, np.float32) if out is None else out
    spans, weights = mel_filters.sparse_weights(spectrogram_config)
    kernel.fill(samples, hop_width, mel_filters.hann_window(), spans, weights, spectrogram)
    return spectrogram


def plain_log_mel(frames: Any, config: SpectrogramConfig) -> Any:
    """Turns a NumPy or JAX array of samples, [..., frames, hop_width], into [..., frames, bins]."""
    xp = frames.__array_namespace__()  # numpy or jax.numpy.
    magnitude = xp.abs(xp.fft.rfft(_windows(frames) * mel_filters.hann_window()))
    bands = [magnitude[..., bins] @ weights for bins, weights in mel_filters.mel_bands(config)]
    mel = xp.concatenate(bands, axis=-1)
    return xp.log(xp.where(mel <= 0, SILENCE, mel))


def _windows(frames: Any) -> Any:
    """Returns [..., frames, FFT_SIZE]: the samples from each frame on, with zeros past the end."""
    xp = frames.__array_namespace__()
    length, hop_width = frames.shape[-2:]
    frames_per_window = math.ceil(FFT_SIZE / hop_width)
    padding = [(0, 0)] * frames.ndim
    padding[-2] = (0, frames_per_window - 1)
    padded = xp.pad(frames, padding)
    shifted = [padded[..., shift : shift + length, :] for shift in range(frames_per_window)]
    return xp.concatenate(shifted, axis=-1)[..., :FFT_SIZE]


@functools.cache
def _kernel() -> Any:
    """Returns the compiled module, or None with a warning."""
    try:
        from mt3_events.audio import _log_mel_kernel  # type: ignore[attr-defined]
    except ImportError:
        _logger.warning(
            "mt3_events was installed without a C compiler, so the log-mel is several times "
            "slower. Install GCC or Clang, and then the package again."
        )
        return None
    return _log_mel_kernel
