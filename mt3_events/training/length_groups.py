"""Runs the decoder on groups of a batch's rows, each cut to a length that holds its targets.

The batch keeps its one shape, so T5X compiles one step. Inside it the rows are sorted by length,
and each group takes the branch for the shortest of a few fixed lengths that is enough.
"""

import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp

_MAX_GROUPS = 16
# Each length is compiled, so there are few. Most music needs only a small share of the limit.
_SHARES_OF_LIMIT = (1 / 16, 1 / 8, 3 / 16, 1 / 4, 3 / 8, 1 / 2, 1)
_SHORTEST = 64

Rows = Mapping[str, jax.Array]


class Losses(NamedTuple):
    """The loss, the part of it that is z-loss, and [rows, tokens] whether each token is right."""

    total: jax.Array
    z_loss: jax.Array
    is_right: jax.Array


# Takes the weights, the encoded frames of some rows, their [rows, tokens] arrays, and a key.
GroupLosses = Callable[[Any, jax.Array, Rows, jax.Array | None], Losses]


def cut_lengths(limit: int) -> list[int]:
    """Returns the lengths that a group can be cut to, where targets are padded to `limit`."""
    shorter = {int(limit * share) for share in _SHARES_OF_LIMIT if limit * share >= _SHORTEST}
    return sorted({*shorter, limit})


def num_groups(batch_size: int, num_devices: int) -> int:
    """Returns the most groups that are equal, and that the devices can share evenly."""
    counts = range(1, _MAX_GROUPS + 1)
    return max((count for count in counts if batch_size % (count * num_devices) == 0), default=1)


def summed_losses(
    group_losses: GroupLosses,
    params: Any,
    encoded: jax.Array,
    rows: Rows,
    row_lengths: jax.Array,
    count: int,
    dropout_rng: jax.Array | None,
) -> Losses:
    """Returns the losses of a batch, as `group_losses` would give them for all of it at once.

    Args:
        group_losses: Gives the losses of some rows, cut to any length that holds them.
        params: The decoder's weights.
        encoded: [batch, frames, emb_dim].
        rows: Arrays of [batch, tokens].
        row_lengths: [batch], the tokens of each row that matter.
        count: The number of groups.
        dropout_rng: Is split among the groups. None turns dropout off.

    Returns:
        The losses. `total` can be differentiated by `params` and `encoded`.
    """
    limit = next(iter(rows.values())).shape[1]
    lengths = cut_lengths(limit)
    order = jnp.argsort(row_lengths)

    def grouped(array: jax.Array) -> jax.Array:
        return array[order].reshape(count, -1, *array.shape[1:])

    branches = jnp.searchsorted(jnp.array(lengths), grouped(row_lengths).max(axis=1))
    rngs = None if dropout_rng is None else jax.random.split(dropout_rng, count)
    groups = _Groups(jax.tree.map(grouped, dict(rows)), branches, rngs)
    losses = _over_groups(group_losses, tuple(lengths), params, grouped(encoded), groups)
    is_right = losses.is_right.reshape(-1, limit)[jnp.argsort(order)]
    return losses._replace(is_right=is_right)


class _Groups(NamedTuple):
    """For each group: its token arrays, the index of its length, and its key for dropout."""

    rows: Rows
    branch: jax.Array
    dropout_rng: jax.Array | None


# JAX would differentiate a branch by keeping the intermediate values of every branch, at their
# full sizes. So each group computes its own gradient at once, and the backward pass only scales it.
@functools.partial(jax.custom_vjp, nondiff_argnums=(0, 1))
def _over_groups(
    group_losses: GroupLosses,
    lengths: Sequence[int],
    params: Any,
    encoded: jax.Array,
    groups: _Groups,
) -> Losses:
    def one_group(inputs: tuple[jax.Array, _Groups]) -> Losses:
        its_encoded, group = inputs
        cuts = [functools.partial(_cut_losses, group_losses, length) for length in lengths]
        return jax.lax.switch(group.branch, cuts, params, its_encoded, group)

    return _summed(jax.lax.map(one_group, (encoded, groups)))


def _with_gradients(
    group_losses: GroupLosses,
    lengths: Sequence[int],
    params: Any,
    encoded: jax.Array,
    groups: _Groups,
) -> tuple[Losses, tuple[Any, jax.Array]]:
    """Returns the losses, and the total's gradients by the weights and by the encoded frames."""

    def add_group(length: int, so_far: Any, its_encoded: jax.Array, group: _Groups) -> Any:
        def total_and_all(weights: Any, frames: jax.Array) -> tuple[jax.Array, Losses]:
            losses = _cut_losses(group_losses, length, weights, frames, group)
            return losses.total, losses

        differentiate = jax.grad(total_and_all, argnums=(0, 1), has_aux=True)
        (by_params, by_encoded), losses = differentiate(params, its_encoded)
        return jax.tree.map(jnp.add, so_far, by_params), (losses, by_encoded)

    def one_group(so_far: Any, inputs: tuple[jax.Array, _Groups]) -> Any:
        its_encoded, group = inputs
        cuts = [functools.partial(add_group, length) for length in lengths]
        return jax.lax.switch(group.branch, cuts, so_far, its_encoded, group)

    zeros = jax.tree.map(jnp.zeros_like, params)
    by_params, (losses, by_encoded) = jax.lax.scan(one_group, zeros, (encoded, groups))
    return _summed(losses), (by_params, by_encoded)


def _scaled_gradients(
    group_losses: GroupLosses, lengths: Sequence[int], gradients: Any, cotangent: Losses
) -> tuple[Any, jax.Array, None]:
    def scaled(gradient: jax.Array) -> jax.Array:
        return (gradient * cotangent.total).astype(gradient.dtype)

    by_params, by_encoded = jax.tree.map(scaled, gradients)
    return by_params, by_encoded, None


_over_groups.defvjp(_with_gradients, _scaled_gradients)


def _cut_losses(
    group_losses: GroupLosses, length: int, params: Any, encoded: jax.Array, group: _Groups
) -> Losses:
    """Returns the losses of a group's first `length` tokens, with `is_right` at its full size."""
    limit = next(iter(group.rows.values())).shape[1]
    rows = {name: array[:, :length] for name, array in group.rows.items()}
    losses = group_losses(params, encoded, rows, group.dropout_rng)
    return losses._replace(is_right=jnp.pad(losses.is_right, [(0, 0), (0, limit - length)]))


def _summed(by_group: Losses) -> Losses:
    return Losses(by_group.total.sum(), by_group.z_loss.sum(), by_group.is_right)
