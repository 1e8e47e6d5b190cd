import jax.numpy as jnp
import numpy as np
import pytest
import seqio

from mt3_events import tasks
from mt3_events.audio.log_mel import log_mel, mark_frames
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
    computed = np.asarray(log_mel(xp.asarray(raw)))
    padding = ~expected.any(axis=-1)
    assert padding.any()
    assert not computed[padding].any()
    assert np.isclose(expected, np.log(1e-5)).all(axis=-1).any()  # Silence is not padding.
    # Rounding is relative to a frame's loudest bin, so the logarithm of a faint bin can differ.
    peak = np.exp(expected).max(axis=-1, keepdims=True)
    assert (np.abs(np.exp(computed) - np.exp(expected)) / peak).max() < 1e-4

    short = raw[padding.any(axis=1).argmax()]
    samples = short[short[:, -1] == 1, :-1].ravel()
    np.testing.assert_array_equal(mark_frames(samples, 256), short)
