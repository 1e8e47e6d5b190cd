"""The vector operations that the preprocessors share.

On a few hundred tokens the cost of a graph is its number of operations, so these use fewer than
`tf.boolean_mask`, `tf.argsort` and `tf.searchsorted` do.
"""

from collections.abc import Callable
from typing import Any

import seqio
import tensorflow as tf

Example = dict[str, Any]
Preprocessor = Callable[..., tf.data.Dataset]


def preprocessor(fn: Callable[..., Example], num_seeds: int | None = None) -> Preprocessor:
    """`seqio.map_over_dataset` without AutoGraph, which has nothing to convert and is slow."""
    return seqio.map_over_dataset(tf.autograph.experimental.do_not_convert(fn), num_seeds=num_seeds)


def int32(values: Any) -> tf.Tensor:
    return tf.cast(values, tf.int32)


def where(mask: tf.Tensor) -> tf.Tensor:
    """Returns the positions at which a vector is true."""
    return int32(tf.reshape(tf.where(mask), [-1]))


def select(values: tf.Tensor, mask: tf.Tensor) -> tf.Tensor:
    return tf.gather_nd(values, tf.where(mask))


def order(*keys: tf.Tensor) -> tf.Tensor:
    """Returns the stable order by the first key, then the second, and so on."""
    size = tf.size(keys[0])
    found = tf.math.top_k(-keys[-1], size).indices
    for key in reversed(keys[:-1]):
        found = tf.gather(found, tf.math.top_k(-tf.gather(key, found), size).indices)
    return found


def count_below(ascending: tf.Tensor, limits: tf.Tensor) -> tf.Tensor:
    """Returns, for each limit, how many values of a sorted vector are below it."""
    found = tf.raw_ops.LowerBound(
        sorted_inputs=tf.expand_dims(ascending, 0), values=tf.expand_dims(limits, 0)
    )
    return tf.reshape(found, [-1])


def previous(values: tf.Tensor, first: Any) -> tf.Tensor:
    """Returns the value before each one."""
    return tf.concat([tf.constant([first], values.dtype), values], 0)[:-1]


def following(values: tf.Tensor, last: Any) -> tf.Tensor:
    """Returns the value after each one."""
    return tf.concat([values, tf.constant([last], values.dtype)], 0)[1:]


def latest(values: tf.Tensor, mask: tf.Tensor, default: int, exclusive: bool = False) -> tf.Tensor:
    """Returns, at each position, the last value so far that is in the mask."""
    chosen = tf.concat([[default], select(values, mask)], 0)
    return tf.gather(chosen, tf.cumsum(int32(mask), exclusive=exclusive))


def within(ids: tf.Tensor, bounds: tuple[int, int]) -> tf.Tensor:
    return (ids >= bounds[0]) & (ids <= bounds[1])


def checked(value: tf.Tensor, condition: tf.Tensor, *message: Any) -> tf.Tensor:
    """Returns the value, or fails with the message."""
    text = [tf.convert_to_tensor(part) for part in message]
    with tf.control_dependencies([tf.raw_ops.Assert(condition=condition, data=text, summarize=20)]):
        return tf.identity(value)
