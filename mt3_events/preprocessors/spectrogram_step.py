"""The spectrogram as a preprocessor."""

from mt3_events import spectrograms
from mt3_events.preprocessors import graph

_DEFAULT_CONFIG = spectrograms.SpectrogramConfig()


@graph.preprocessor
def compute_spectrograms(
    features: graph.Example, spectrogram_config: spectrograms.SpectrogramConfig = _DEFAULT_CONFIG
) -> graph.Example:
    """Replaces an example's audio with its log-mel spectrogram.

    This is a preprocessor: call it with a dataset, and it is applied to each example.

    Args:
        features: An example whose `inputs` is audio, as [frames, hop_width].
        spectrogram_config: The sample rate, the hop and the number of mel bins.

    Returns:
        The example with `inputs` as float32 [frames, num_mel_bins], and with the samples as the
        vector `raw_inputs`.
    """
    samples = spectrograms.flatten_frames(features["inputs"])
    return features | {
        "inputs": spectrograms.compute_spectrogram(samples, spectrogram_config),
        "raw_inputs": samples,
    }
