import dataclasses

import numpy as np
import pytest

import mt3_events as me
from mt3_events.corpora import synthetic
from mt3_events.training.decoding import cached_network, harmonic_front
from tests.support import models

SETTINGS = dataclasses.replace(models.SMALL, harmonic_channels=4)


def tone(pitch, gain=1):
    samples = synthetic.synthesise(me.Notes([0.05], [0.3], [pitch]), 16000)[: 32 * 128]
    return me.log_mel((gain * samples).astype(np.float32))[None]


def test_a_higher_note_moves_the_output_up_at_any_level():
    weights = models.random_weights(SETTINGS)["encoder"]["harmonics"]
    weights["context_bias"] *= 0

    def by_pitch(frames):
        return np.reshape(
            harmonic_front.apply(weights, frames, me.SpectrogramConfig()), (32, 88, 2)
        )

    low, high = by_pitch(tone(69)), by_pitch(tone(74))
    np.testing.assert_allclose(by_pitch(tone(69, gain=0.05)), low, atol=0.05)
    assert np.abs(high[:, 45:70] - low[:, 40:65]).mean() < 0.5 * np.abs(high - low)[:, 40:65].mean()


def test_training_and_decoding_run_the_same_encoder():
    pytest.importorskip("t5x", reason="T5X is absent; see docs/training.md")
    from mt3_events.training.models import TranscriptionModel

    params = models.random_weights(SETTINGS)
    model = TranscriptionModel(SETTINGS)
    model.check_weights(params)
    module = model.module
    encoded = module.apply({"params": params}, tone(60), enable_dropout=False, method=module.encode)
    keys = encoded @ params["decoder"]["layers_0"]["encoder_decoder_attention"]["key"]["kernel"]
    ours = cached_network.encode(SETTINGS, params, tone(60)[0])[0].keys
    np.testing.assert_allclose(ours.swapaxes(1, 2).reshape(keys.shape), keys, atol=1e-3)
