"""The spectrogram as a preprocessor."""

import math

import numpy as np
import tensorflow as tf

from mt3_events.audio.log_mel import log_mel
from mt3_events.audio.mel_filters import MT3_SPECTROGRAM, SpectrogramConfig
from mt3_events.preprocessors import graph, python_steps


@graph.preprocessor
def compute_spectrograms(
    features: graph.Example, spectrogram_config: SpectrogramConfig = MT3_SPECTROGRAM
) -> graph.Example:
    """Replaces an example's audio with its log-mel spectrogram, by the compiled routine.

    This is a preprocessor: call it with a dataset, and it is applied to each example.

    Args:
        features: An example whose `inputs` is audio, as [frames, hop_width].
        spectrogram_config: The sample rate, the hop and the number of mel bins.

    Returns:
        The example with `inputs` as float32 [frames, num_mel_bins], and with the samples as the
        vector `raw_inputs`.
    """
    num_bins = spectrogram_config.num_mel_bins

    def compute(samples: np.ndarray) -> dict[str, np.ndarray]:
        num_frames = math.ceil(len(samples) / spectrogram_config.hop_width)
        out = python_steps.empty((num_frames, num_bins), np.float32)
        return {"inputs": log_mel(samples, spectrogram_config, out)}

    samples = tf.reshape(features["inputs"], [-1])
    specs = {"inputs": tf.TensorSpec([None, num_bins], tf.float32)}
    return features | python_steps.call(compute, [samples], specs) | {"raw_inputs": samples}
