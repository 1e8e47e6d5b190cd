import hypothesis
import hypothesis.strategies as st
import jax.numpy as jnp
import numpy as np
import pytest
import seqio

import mt3_events as me
from mt3_events import tasks
from mt3_events.audio import framing, log_mel
from mt3_events.feature_converters import ContinuousInputsEncDecFeatureConverter
from tests.support.building import LENGTHS


@pytest.mark.parametrize("xp", [np, jnp])
def test_the_model_computes_what_the_task_does(demo_data, xp):
    def inputs(raw_frames):
        tasks.register("small", demo_data, raw_frames=raw_frames)
        converter = ContinuousInputsEncDecFeatureConverter()
        batches = seqio.get_dataset("small_notes_test", LENGTHS, converter, "eval", batch_size=16)
        return next(batches.as_numpy_iterator())["encoder_input_tokens"]

    raw = inputs(raw_frames=True)
    expected = inputs(raw_frames=False)
    computed = np.asarray(framing.log_mel_of_marked(xp.asarray(raw), me.SpectrogramConfig()))
    padding = ~expected.any(axis=-1)
    assert padding.any()
    assert not computed[padding].any()
    assert np.isclose(expected, np.log(1e-5)).all(axis=-1).any()  # Silence is not padding.
    # Rounding is relative to a frame's loudest bin, so the logarithm of a faint bin can differ.
    peak = np.exp(expected).max(axis=-1, keepdims=True)
    assert (np.abs(np.exp(computed) - np.exp(expected)) / peak).max() < 1e-4

    short = raw[padding.any(axis=1).argmax()]
    samples = short[short[:, -1] == 1, :-1]
    np.testing.assert_array_equal(framing.mark_frames(samples, 256), short)


@hypothesis.settings(max_examples=30)
@hypothesis.given(
    st.integers(0, 6000), st.sampled_from([7, 128, 300, 3000]), st.sampled_from([1, 13, 512])
)
def test_the_compiled_routine_equals_the_plain_one(num_samples, hop_width, num_bins):
    assert log_mel._kernel() is not None, "run `make setup` with a C compiler"
    config = me.SpectrogramConfig(22050, hop_width, num_bins)
    samples = np.random.default_rng(num_samples).normal(0, 0.1, num_samples).astype(np.float32)
    frames = np.pad(samples, (0, -num_samples % hop_width)).reshape(-1, hop_width)
    plain = log_mel.plain_log_mel(frames, config)
    np.testing.assert_allclose(me.log_mel(samples, config), plain, atol=2e-4, strict=True)


def test_without_a_compiler_the_values_are_the_same(monkeypatch):
    samples = np.append(np.random.default_rng(0).normal(0, 0.1, 3000), np.zeros(300))
    compiled = me.log_mel(samples)
    monkeypatch.setattr(log_mel, "_kernel", lambda: None)
    np.testing.assert_allclose(me.log_mel(samples), compiled, atol=1e-4, strict=True)
    np.testing.assert_allclose(compiled[-1], np.log(1e-5))


def test_reference(shared):
    data = np.load(shared / "reference/logmel.npz")
    differences = np.abs(me.log_mel(data["samples"]) - data["logmel"])
    assert differences[data["logmel"] > -5].max() < 1e-4
    assert differences.max() < 2e-4


def test_what_has_no_log_mel_is_refused():
    with pytest.raises(me.InputError, match="mono vector"):
        me.log_mel(np.zeros((100, 2)))
    with pytest.raises(me.InputError, match="divide int16"):
        me.log_mel(np.zeros(100, np.int16))
    with pytest.raises(me.InputError, match="at least 15200"):
        me.log_mel(np.zeros(100), me.SpectrogramConfig(sample_rate=8000))
