import jax
import jax.numpy as jnp
import numpy as np
import pytest

from mt3_events.training import length_groups


def toy_losses(params, encoded, rows, rng):
    """A token's loss depends on its row's frames and its own value. Padding has none."""
    errors = jnp.tanh(encoded @ params["w"]).sum(axis=1) - rows["targets"] / 100
    total = jnp.sum(errors**2 * (rows["targets"] > 0))
    # In place of a z-loss: how many positions were computed.
    return length_groups.Losses(total, jnp.float32(errors.size), rows["targets"] % 2 == 1)


@pytest.mark.parametrize(
    ("count", "positions"), [(1, 6 * 256), (3, 4 * 64 + 2 * 256), (6, 4 * 64 + 96 + 256)]
)
def test_the_loss_and_its_gradients_are_those_of_the_padded_batch(count, positions):
    rng = np.random.default_rng(0)
    lengths = jnp.array([256, 0, 65, 64, 1, 60])
    rows = {"targets": rng.integers(1, 99, (6, 256)) * (jnp.arange(256) < lengths[:, None])}
    arguments = {"w": rng.normal(size=(4, 1))}, rng.normal(size=(6, 3, 4))

    def padded(params, encoded):
        losses = toy_losses(params, encoded, rows, None)
        return losses.total / 7, losses

    def grouped(params, encoded):
        losses = length_groups.summed_losses(
            toy_losses, params, encoded, rows, lengths, count, None
        )
        return losses.total / 7, losses

    expected, whole = jax.grad(padded, (0, 1), has_aux=True)(*arguments)
    gradients, losses = jax.jit(jax.grad(grouped, (0, 1), has_aux=True))(*arguments)
    jax.tree.map(lambda a, b: np.testing.assert_allclose(a, b, rtol=1e-4), gradients, expected)
    for result in losses, jax.jit(grouped)(*arguments)[1]:
        assert float(result.total) == pytest.approx(float(whole.total), rel=1e-5)
        assert result.z_loss == positions
        np.testing.assert_array_equal(result.is_right, whole.is_right)


def test_groups_are_shared_evenly_by_the_devices():
    counts = [length_groups.num_groups(*sizes) for sizes in [(256, 8), (8, 1), (12, 2), (4, 8)]]
    assert counts == [16, 8, 6, 1]
