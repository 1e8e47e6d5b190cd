"""The vector operations that the preprocessors share.

On a few hundred tokens the cost of a graph is its number of operations, so these use fewer than
`tf.boolean_mask`, `tf.argsort` and `tf.searchsorted` do.
"""

import functools
import re
from collections.abc import Callable
from typing import Any

import seqio
import tensorflow as tf

Example = dict[str, Any]
Preprocessor = Callable[..., tf.data.Dataset]

_VALUES_IN_MESSAGE = 20
_FAILURE = "An example cannot be made"


def preprocessor(fn: Callable[..., Example], num_seeds: int | None = None) -> Preprocessor:
    """Turns a function of one example into a function of a dataset.

    This is `seqio.map_over_dataset` without AutoGraph, which has nothing to convert and is slow.
    """
    return seqio.map_over_dataset(unconverted(fn), num_seeds=num_seeds)


def unconverted(fn: Callable[..., Any]) -> Callable[..., Any]:
    """Returns a function that AutoGraph leaves alone."""
    return tf.autograph.experimental.do_not_convert(fn)


def with_arguments(step: Preprocessor, **arguments: Any) -> Preprocessor:
    """Returns `functools.partial` of a step, with the step's `__name__`."""
    bound = functools.partial(step, **arguments)
    bound.__name__ = step.__name__  # type: ignore[attr-defined]
    return bound


def int32(values: Any) -> tf.Tensor:
    """Casts to int32."""
    return tf.cast(values, tf.int32)


def where(mask: tf.Tensor) -> tf.Tensor:
    """Returns the positions at which a vector is true, as an int32 vector."""
    return int32(tf.reshape(tf.where(mask), [-1]))


def select(values: tf.Tensor, mask: tf.Tensor) -> tf.Tensor:
    """Returns the values, or the rows, at which a mask is true."""
    return tf.gather_nd(values, tf.where(mask))


def order(*keys: tf.Tensor) -> tf.Tensor:
    """Returns the indices that sort by the first key, then the second, and so on.

    `top_k` keeps equal values in their order, so sorting by the last key first gives this order,
    and leaves elements whose keys are all equal as they were.
    """
    size = tf.size(keys[0])

    def ascending(key: tf.Tensor) -> tf.Tensor:
        return tf.math.top_k(-key, size).indices

    indices = ascending(keys[-1])
    for key in reversed(keys[:-1]):
        indices = tf.gather(indices, ascending(tf.gather(key, indices)))
    return indices


def count_below(ascending: tf.Tensor, limits: tf.Tensor) -> tf.Tensor:
    """Returns, for each limit, how many values of a sorted vector are below it."""
    counts = tf.raw_ops.LowerBound(
        sorted_inputs=tf.expand_dims(ascending, 0), values=tf.expand_dims(limits, 0)
    )
    return tf.reshape(counts, [-1])


def previous(values: tf.Tensor, first: Any) -> tf.Tensor:
    """Returns the value before each one, with `first` before the first."""
    return tf.concat([tf.constant([first], values.dtype), values], 0)[:-1]


def following(values: tf.Tensor, last: Any) -> tf.Tensor:
    """Returns the value after each one, with `last` after the last."""
    return tf.concat([values, tf.constant([last], values.dtype)], 0)[1:]


def latest(values: tf.Tensor, mask: tf.Tensor, default: int, exclusive: bool = False) -> tf.Tensor:
    """Returns, at each position, the last value so far at which the mask is true.

    Before there is one, it returns `default`. With `exclusive`, a position does not see itself.
    """
    candidates = tf.concat([[default], select(values, mask)], 0)
    return tf.gather(candidates, tf.cumsum(int32(mask), exclusive=exclusive))


def within(ids: tf.Tensor, bounds: tuple[int, int]) -> tf.Tensor:
    """Marks the ids that lie between two bounds, both included."""
    first, last = bounds
    return (ids >= first) & (ids <= last)


def checked(value: tf.Tensor, condition: tf.Tensor, *message: Any) -> tf.Tensor:
    """Returns the value, or fails with the parts of the message if the condition is false."""
    parts = [tf.convert_to_tensor(part) for part in (_FAILURE, *message)]
    with tf.control_dependencies([assertion(condition, parts)]):
        return tf.identity(value)


def stated_cause(error: tf.errors.OpError) -> str | None:
    """Returns the message of `checked`, if that is what TensorFlow's error is about."""
    match = re.search(rf"{_FAILURE}\] \[(.*)\]$", error.message, re.MULTILINE)
    return match[1].replace("] [", " ") if match else None


def assertion(condition: tf.Tensor, message: list[tf.Tensor]) -> tf.Operation:
    """Returns an operation that fails with the message if the condition is false.

    `tf.debugging.Assert` would add a branch, which slows every example's graph.
    """
    return tf.raw_ops.Assert(condition=condition, data=message, summarize=_VALUES_IN_MESSAGE)
