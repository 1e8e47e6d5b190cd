"""MT3's log-mel spectrogram, as TensorFlow operations."""

import dataclasses
import functools

import numpy as np
import tensorflow as tf

from mt3_events.audio.log_mel import FFT_SIZE, MEL_BINS, MEL_HI_HZ, MEL_LO_HZ, SILENCE, split_bands
from mt3_events.notes.timing import FRAME_SAMPLES, SAMPLE_RATE
from mt3_events.tokens.note_codec import IntegerConfig

__all__ = [
    "SpectrogramConfig",
    "compute_spectrogram",
    "flatten_frames",
    "input_depth",
    "split_audio",
]


@dataclasses.dataclass(frozen=True)
class SpectrogramConfig(IntegerConfig):
    """The sample rate in Hz, the samples in a frame and the number of mel bins."""

    sample_rate: int = dataclasses.field(default=SAMPLE_RATE, metadata={"abbrev": "sr"})
    hop_width: int = dataclasses.field(default=FRAME_SAMPLES, metadata={"abbrev": "hw"})
    num_mel_bins: int = dataclasses.field(default=MEL_BINS, metadata={"abbrev": "mb"})

    @property
    def frames_per_second(self) -> float:
        return self.sample_rate / self.hop_width


def split_audio(samples: tf.Tensor, spectrogram_config: SpectrogramConfig) -> tf.Tensor:
    """Cuts [..., samples] into [..., frames, hop_width], filling the last frame with zeros."""
    hop = spectrogram_config.hop_width
    return tf.signal.frame(samples, hop, hop, pad_end=True)


def flatten_frames(frames: tf.Tensor) -> tf.Tensor:
    """Joins frames into one vector of samples."""
    return tf.reshape(frames, [-1])


def input_depth(spectrogram_config: SpectrogramConfig) -> int:
    return spectrogram_config.num_mel_bins


def compute_spectrogram(samples: tf.Tensor, spectrogram_config: SpectrogramConfig) -> tf.Tensor:
    """Returns float32 [..., frames, num_mel_bins] for [..., samples] or [batch, samples, 1].

    Frame i is the Hann window of 2,048 samples from sample i * hop_width, with zeros past the end.
    """
    samples = tf.cast(tf.convert_to_tensor(samples, dtype_hint=tf.float32), tf.float32)
    if samples.shape.rank == 3:
        samples = tf.squeeze(samples, -1)
    window, bands = _constants(spectrogram_config)
    frames = tf.signal.frame(samples, FFT_SIZE, spectrogram_config.hop_width, pad_end=True)
    spectrum = tf.signal.rfft(frames * window, [FFT_SIZE])
    # tf.abs guards against an overflow that audio cannot cause, and takes longer than the FFT.
    magnitude = tf.sqrt(tf.square(tf.math.real(spectrum)) + tf.square(tf.math.imag(spectrum)))
    mel = tf.concat([magnitude[..., rows] @ weights for rows, weights in bands], axis=-1)
    return tf.math.log(tf.where(mel <= 0, SILENCE, mel))


@functools.cache
def _constants(config: SpectrogramConfig) -> tuple[np.ndarray, list[tuple[slice, np.ndarray]]]:
    with tf.init_scope():
        window = tf.signal.hann_window(FFT_SIZE).numpy()
        matrix = tf.signal.linear_to_mel_weight_matrix(
            config.num_mel_bins, FFT_SIZE // 2 + 1, config.sample_rate, MEL_LO_HZ, MEL_HI_HZ
        ).numpy()
    return window, split_bands(matrix)
