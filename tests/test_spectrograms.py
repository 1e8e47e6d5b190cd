import math

import numpy as np
import pytest
import tensorflow as tf

from mt3_events import spectrograms

CONFIG = spectrograms.SpectrogramConfig()


def dense(samples, config):
    magnitude = tf.abs(tf.signal.stft(samples, 2048, config.hop_width, pad_end=True))
    matrix = tf.signal.linear_to_mel_weight_matrix(
        config.num_mel_bins, 1025, config.sample_rate, 20.0, 7600.0
    )
    mel = (magnitude @ matrix).numpy()
    return np.log(np.where(mel > 0, mel, 1e-5))


@pytest.mark.parametrize("config", [CONFIG, spectrograms.SpectrogramConfig(22050, 300, 5)])
@pytest.mark.parametrize("shape", [(1,), (1000,), (4096,), (2, 3000)])
def test_equals_the_dense_product(config, shape):
    samples = np.random.default_rng(0).normal(0, 0.1, shape).astype(np.float32)
    log_mel = spectrograms.compute_spectrogram(samples, config)
    assert log_mel.shape == (
        *shape[:-1],
        math.ceil(shape[-1] / config.hop_width),
        config.num_mel_bins,
    )
    np.testing.assert_allclose(log_mel, dense(samples, config), atol=1e-4)


def test_silence_and_no_samples():
    silence = spectrograms.compute_spectrogram([0.0] * 300, CONFIG)
    np.testing.assert_allclose(silence, np.full((3, 512), np.log(1e-5)))
    assert spectrograms.compute_spectrogram(np.zeros(0), CONFIG).shape == (0, 512)


def test_frames():
    frames = spectrograms.split_audio(np.ones(130, np.float32), CONFIG)
    assert frames.shape == (2, 128)
    assert spectrograms.flatten_frames(frames).numpy().tolist() == [1] * 130 + [0] * 126
    assert (spectrograms.input_depth(CONFIG), CONFIG.frames_per_second) == (512, 125)


def test_reference(shared):
    data = np.load(shared / "reference/logmel.npz")
    log_mel = spectrograms.compute_spectrogram(data["samples"], CONFIG)
    np.testing.assert_allclose(log_mel, data["logmel"], rtol=0, atol=1e-3)
