"""The spectrogram as a preprocessor."""

from mt3_events import spectrograms
from mt3_events.preprocessors import graph

_DEFAULT = spectrograms.SpectrogramConfig()


@graph.preprocessor
def compute_spectrograms(
    features: graph.Example, spectrogram_config: spectrograms.SpectrogramConfig = _DEFAULT
) -> graph.Example:
    """Turns the frames in `inputs` into log-mel bins, and keeps the samples as `raw_inputs`."""
    samples = spectrograms.flatten_frames(features["inputs"])
    return features | {
        "inputs": spectrograms.compute_spectrogram(samples, spectrogram_config),
        "raw_inputs": samples,
    }
