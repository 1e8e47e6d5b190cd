"""MT3's log-mel spectrogram, as TensorFlow operations."""

import tensorflow as tf

from mt3_events.audio import mel_filters
from mt3_events.audio.mel_filters import FFT_SIZE, SILENCE, SpectrogramConfig
from mt3_events.notes.timing import SAMPLE_RATE as DEFAULT_SAMPLE_RATE

__all__ = [
    "DEFAULT_SAMPLE_RATE",
    "SpectrogramConfig",
    "compute_spectrogram",
    "flatten_frames",
    "input_depth",
    "split_audio",
]


def split_audio(samples: tf.Tensor, spectrogram_config: SpectrogramConfig) -> tf.Tensor:
    """Cuts audio into frames that do not overlap.

    Args:
        samples: The audio, as [..., samples].
        spectrogram_config: Its `hop_width` is the length of a frame.

    Returns:
        The frames, as [..., frames, hop_width]. The last is filled up with zeros.
    """
    hop_width = spectrogram_config.hop_width
    return tf.signal.frame(samples, frame_length=hop_width, frame_step=hop_width, pad_end=True)


def flatten_frames(frames: tf.Tensor) -> tf.Tensor:
    """Joins frames of audio into one vector.

    Args:
        frames: The frames, as [frames, hop_width].

    Returns:
        The samples, as [frames * hop_width].
    """
    return tf.reshape(frames, [-1])


def input_depth(spectrogram_config: SpectrogramConfig) -> int:
    """Tells how many values a model gets for each frame.

    Args:
        spectrogram_config: The settings of the spectrogram.

    Returns:
        The number of mel bins.
    """
    return spectrogram_config.num_mel_bins


def compute_spectrogram(samples: tf.Tensor, spectrogram_config: SpectrogramConfig) -> tf.Tensor:
    """Computes the log-mel spectrogram of audio.

    Frame i is the Hann window of 2,048 samples from sample `i * hop_width` on, with zeros past the
    end of the audio.

    Args:
        samples: Mono audio at the config's sample rate, as [..., samples]. With three axes it is
            taken as [batch, samples, 1].
        spectrogram_config: The sample rate, the hop and the number of mel bins.

    Returns:
        The natural logarithm of the mel magnitudes, as float32 [..., frames, num_mel_bins], with
        `ceil(samples / hop_width)` frames. A magnitude of 0 is taken as 1e-5.

    Example:
        >>> import numpy as np
        >>> from mt3_events import spectrograms
        >>> one_second = np.sin(2 * np.pi * 440 * np.arange(16000) / 16000)
        >>> spectrograms.compute_spectrogram(one_second, spectrograms.SpectrogramConfig()).shape
        TensorShape([125, 512])
    """
    samples = tf.cast(tf.convert_to_tensor(samples, dtype_hint=tf.float32), tf.float32)
    if samples.shape.rank == 3:
        samples = tf.squeeze(samples, -1)
    window = mel_filters.hann_window()
    mel_bands = mel_filters.mel_bands(spectrogram_config)
    frames = tf.signal.frame(samples, FFT_SIZE, spectrogram_config.hop_width, pad_end=True)
    spectrum = tf.signal.rfft(frames * window, [FFT_SIZE])
    # tf.abs guards against an overflow that audio cannot cause, and takes longer than the FFT.
    magnitude = tf.sqrt(tf.square(tf.math.real(spectrum)) + tf.square(tf.math.imag(spectrum)))
    mel_by_band = [magnitude[..., fft_bins] @ weights for fft_bins, weights in mel_bands]
    mel = tf.concat(mel_by_band, axis=-1)
    return tf.math.log(tf.where(mel <= 0, SILENCE, mel))
