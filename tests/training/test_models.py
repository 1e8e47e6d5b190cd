"""The step that cuts padding, and the network for decoding, against T5X's own."""

import dataclasses
import functools

import jax
import numpy as np
import pytest

from tests.support import building
from tests.support.manual import ROOT
from tests.support.models import SMALL, next_log_probabilities, random_weights

pytest.importorskip("t5x", reason="T5X is absent; see docs/training.md")

from t5x import adafactor, trainer, utils

from mt3_events.training.models import TranscriptionModel
from mt3_events.training.runs import Partitioner

SETTINGS = dataclasses.replace(
    SMALL, lengths={"inputs": 32, "targets": 256}, dropout_rate=0.0, num_decoder_layers=1
)


def batch_of(lengths):
    rng = np.random.default_rng(0)
    is_token = np.arange(256) < np.array(lengths)[:, None]
    targets = (rng.integers(3, 1300, is_token.shape) * is_token).astype(np.int32)
    return {
        "encoder_input_tokens": rng.normal(size=(len(lengths), 32, 512)).astype(np.float32),
        "decoder_target_tokens": targets,
        "decoder_input_tokens": np.pad(targets, [(0, 0), (1, 0)])[:, :-1],
        "decoder_loss_weights": is_token.astype(np.int32),
    }


def gradients_and_metrics(cut_padding, settings, num_microbatches=None, **options):
    """Takes T5X's own path, on all the devices."""
    optimizer = adafactor.Adafactor(logical_factor_rules=adafactor.standard_logical_factor_rules())
    model = TranscriptionModel(settings, optimizer, cut_padding=cut_padding, **options)
    partitioner = Partitioner(1)
    initializer = utils.TrainStateInitializer(
        optimizer, model.get_initial_variables, model.input_shapes(8), partitioner
    )
    accumulate = functools.partial(
        trainer.accumulate_grads_microbatched,
        model,
        dropout_rng=jax.random.PRNGKey(0),
        num_microbatches=num_microbatches,
    )
    step = partitioner.partition(
        accumulate, (initializer.train_state_axes, partitioner.data_partition_spec), None
    )
    state = initializer.from_scratch(jax.random.PRNGKey(0))
    gradients, metrics, _ = step(state, batch_of([256, 3, 64, 65, 20, 130, 1, 90]))
    return gradients, metrics


def assert_equal_steps(**options):
    gradients, metrics = gradients_and_metrics(True, SETTINGS, **options)
    expected_gradients, expected_metrics = gradients_and_metrics(False, SETTINGS, **options)
    for ours, theirs in zip(*map(jax.tree.leaves, (gradients, expected_gradients)), strict=True):
        assert np.linalg.norm(ours - theirs) < 1e-4 * np.linalg.norm(theirs)
    assert metrics.keys() == expected_metrics.keys()
    for ours, theirs in zip(*map(jax.tree.leaves, (metrics, expected_metrics)), strict=True):
        np.testing.assert_allclose(ours, theirs, rtol=1e-4)


def test_the_step_equals_the_padded_one():
    assert_equal_steps(
        z_loss=0.01, label_smoothing=0.1, loss_normalizing_factor="AVERAGE_PER_SEQUENCE"
    )


def test_in_bfloat16_it_is_as_near_to_float32_as_the_padded_step():
    def gradient(cut_padding, dtype):
        gradients, _ = gradients_and_metrics(
            cut_padding, dataclasses.replace(SETTINGS, dtype=dtype)
        )
        return np.concatenate([leaf.ravel() for leaf in jax.tree.leaves(gradients)])

    exact = gradient(False, "float32")
    cut, padded = (np.linalg.norm(gradient(cut, "bfloat16") - exact) for cut in (True, False))
    assert 0 < cut < 1.2 * padded


def test_the_same_on_two_devices_with_microbatches(monkeypatch):
    monkeypatch.setenv("XLA_FLAGS", "--xla_force_host_platform_device_count=2")
    code = f"from {__name__} import *; assert_equal_steps(num_microbatches=2)"
    code += "; print(jax.device_count())"
    done = building.python("-c", code, cwd=ROOT)
    assert done.stdout == "2\n", done.stderr[-3000:]


def test_t5xs_layers_equal_the_plain_network_that_decoding_is_held_to():
    params = random_weights()
    batch = batch_of([256])
    frames, tokens = batch["encoder_input_tokens"], batch["decoder_input_tokens"]
    logits = TranscriptionModel(SMALL).module.apply(
        {"params": params}, frames, tokens, batch["decoder_target_tokens"], enable_dropout=False
    )
    expected = next_log_probabilities(params, frames[0], tokens[0, 1:])
    np.testing.assert_allclose(jax.nn.log_softmax(logits[0]), expected, atol=2e-3)
