"""Batches a stream by token budget, into a few fixed shapes."""

from collections.abc import Mapping, Sequence

import numpy as np
import tensorflow as tf

from mt3_events.base.errors import InputError
from mt3_events.preprocessors import graph


def batch_by_token_budget(
    dataset: tf.data.Dataset, max_tokens: int, lengths: Mapping[str, int | Sequence[int]]
) -> tf.data.Dataset:
    """Batches examples of similar length, so that short ones come in larger batches.

    Each example is padded to the smallest of a few shapes that holds it, and is batched with
    others of that shape. Reading an example that no shape holds raises
    `tf.errors.InvalidArgumentError`.

    Args:
        dataset: Unpadded examples, as `Task.get_dataset` gives them.
        max_tokens: The most tokens in a batch, padding included.
        lengths: The features to keep, and the lengths to pad their first axis to. A feature with a
            list has one length for each shape, and counts towards the budget. A feature with a
            number always has that length, and does not count.

    Returns:
        Batches whose features are [examples, length, ...], with as many examples as the budget
        allows for the shape. When the stream ends, its last batches are filled with rows of zeros.

    Raises:
        InputError: `lengths` has no list, lists of unequal size, a listed length that is not
            positive or a feature that the dataset lacks, or one shape alone is over the budget.

    Example:
        >>> import tensorflow as tf
        >>> from mt3_events.preprocessors import batch_by_token_budget
        >>> sizes = tf.data.Dataset.from_tensor_slices([3, 7, 2, 8, 4, 1])
        >>> examples = sizes.map(lambda size: {"targets": tf.ones([size], tf.int32)})
        >>> batches = batch_by_token_budget(examples, max_tokens=16, lengths={"targets": [4, 8]})
        >>> [batch["targets"].shape for batch in batches.as_numpy_iterator()]
        [(2, 8), (4, 4)]
    """
    shape_tokens = _tokens_of_each_shape(lengths)
    missing_features = lengths.keys() - dataset.element_spec.keys()
    if missing_features:
        raise InputError(f"The dataset has no feature {min(missing_features)!r}")
    if shape_tokens.max() > max_tokens:
        raise InputError(
            f"A shape has {shape_tokens.max()} tokens, over the budget of {max_tokens}"
        )

    # The shapes are numbered from the smallest. `padded_lengths` is [shapes, features].
    by_size = np.argsort(shape_tokens, stable=True)
    columns = [np.broadcast_to(length, len(by_size))[by_size] for length in lengths.values()]
    padded_lengths = np.stack(columns, 1)
    batch_sizes = (max_tokens // shape_tokens[by_size]).astype(np.int64)

    def smallest_shape(example: graph.Example) -> tf.Tensor:
        example_lengths = tf.stack([tf.shape(example[key], tf.int64)[0] for key in lengths])
        fits = tf.reduce_all(example_lengths <= padded_lengths, axis=1)
        shape = tf.argmax(graph.int32(fits))
        message = f"No shape holds {', '.join(lengths)} of"
        return graph.checked(shape, fits[shape], message, example_lengths)

    def batch_size_of(shape: tf.Tensor) -> tf.Tensor:
        return tf.gather(batch_sizes, shape)

    def batch_one_shape(shape: tf.Tensor, examples: tf.data.Dataset) -> tf.data.Dataset:
        batch_size = batch_size_of(shape)
        length_of = dict(zip(lengths, tf.unstack(tf.gather(padded_lengths, shape)), strict=True))

        def pad_to_shape(batch: graph.Example) -> graph.Example:
            return {key: _pad(batch[key], batch_size, length_of[key]) for key in lengths}

        return examples.padded_batch(batch_size).map(pad_to_shape)

    dataset = dataset.map(lambda example: {key: example[key] for key in lengths})
    return dataset.group_by_window(smallest_shape, batch_one_shape, window_size_func=batch_size_of)


def _tokens_of_each_shape(lengths: Mapping[str, int | Sequence[int]]) -> np.ndarray:
    """Returns how many tokens one example of each shape counts towards the budget."""
    lists = [np.asarray(length) for length in lengths.values() if np.ndim(length) > 0]
    are_equally_long = len({len(values) for values in lists}) == 1
    if not (are_equally_long and all(values.size > 0 and (values > 0).all() for values in lists)):
        raise InputError(f"lengths needs lists of positive numbers, all equally long: {lengths}")
    return np.sum(lists, axis=0)


def _pad(values: tf.Tensor, batch_size: tf.Tensor, length: tf.Tensor) -> tf.Tensor:
    """Fills the first two axes up with zeros, to [batch_size, length, ...]."""
    shape = tf.shape(values, tf.int64)
    other_axes = [[0, 0]] * (values.shape.rank - 2)
    return tf.pad(values, [[0, batch_size - shape[0]], [0, length - shape[1]], *other_axes])
