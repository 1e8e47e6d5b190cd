"""Batches a stream by token budget, into a few fixed shapes."""

from collections.abc import Mapping, Sequence

import numpy as np
import tensorflow as tf

from mt3_events.base.errors import InputError
from mt3_events.preprocessors import graph


def batch_by_token_budget(
    dataset: tf.data.Dataset, max_tokens: int, lengths: Mapping[str, int | Sequence[int]]
) -> tf.data.Dataset:
    """Pads each example to the first shape that holds it, and batches those of one shape.

    When the stream ends, its last batches are filled with rows of zeros. An example that no shape
    holds is an error.

    Args:
        dataset: Unpadded examples, as `Task.get_dataset` gives them.
        max_tokens: The most tokens in a batch, padding included.
        lengths: The features to keep. One with a list has a length for each shape, and counts
            towards the budget. One with a number always has that length, and does not count.
    """
    lists = [np.asarray(value) for value in lengths.values() if np.ndim(value)]
    if len({len(values) for values in lists}) != 1 or not all(
        (v > 0).all() and v.size for v in lists
    ):
        raise InputError(f"lengths needs lists of positive numbers, all equally long: {lengths}")
    if missing := lengths.keys() - dataset.element_spec.keys():
        raise InputError(f"The dataset has no feature {min(missing)!r}")
    tokens = np.sum(lists, axis=0)
    if tokens.max() > max_tokens:
        raise InputError(f"A shape has {tokens.max()} tokens, over the budget of {max_tokens}")
    order = np.argsort(tokens, stable=True)
    table = np.stack([np.broadcast_to(value, len(order))[order] for value in lengths.values()], 1)
    rows = (max_tokens // tokens[order]).astype(np.int64)

    def shape_of(example: graph.Example) -> tf.Tensor:
        sizes = tf.stack([tf.shape(example[key], tf.int64)[0] for key in lengths])
        fits = tf.reduce_all(sizes <= table, axis=1)
        first = tf.argmax(graph.int32(fits))
        return graph.checked(first, fits[first], f"No shape holds {', '.join(lengths)} of", sizes)

    def batch(shape: tf.Tensor, examples: tf.data.Dataset) -> tf.data.Dataset:
        size, wanted = tf.gather(rows, shape), tf.unstack(tf.gather(table, shape))

        def fill(features: graph.Example) -> graph.Example:
            return {k: _padded(features[k], size, n) for k, n in zip(lengths, wanted, strict=True)}

        return examples.padded_batch(size).map(fill)

    dataset = dataset.map(lambda example: {key: example[key] for key in lengths})
    return dataset.group_by_window(shape_of, batch, window_size_func=lambda s: tf.gather(rows, s))


def _padded(values: tf.Tensor, rows: tf.Tensor, length: tf.Tensor) -> tf.Tensor:
    given, rest = tf.shape(values, tf.int64), [[0, 0]] * (values.shape.rank - 2)
    return tf.pad(values, [[0, rows - given[0]], [0, length - given[1]], *rest])
