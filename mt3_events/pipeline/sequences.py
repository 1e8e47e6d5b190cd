"""Sequences, such as the views of `sampling`, as seqio sources."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import seqio
import tensorflow as tf

from mt3_events.base.errors import InputError
from mt3_events.preprocessors import python_steps


class SequenceSource(seqio.DataSource):
    """A seqio source for any sequences whose items are dictionaries of text, numbers or arrays.

    Args:
        splits: For each split's name, anything with a length and integer indices. Its first item
            gives the features' types and shapes; only an array's first dimension may vary.
    """

    def __init__(self, splits: Mapping[str, Any]) -> None:
        super().__init__(splits=list(splits))
        self._sequences = dict(splits)

    @property
    def supports_arbitrary_sharding(self) -> bool:
        """True, since any number of hosts can share out the items."""
        return True

    def list_shards(self, split: str) -> Sequence[str]:
        """Lists a split's files for seqio. A sequence has none, and counts as one.

        Args:
            split: The split's name.

        Returns:
            A list of that name alone.
        """
        return [split]

    def num_input_examples(self, split: str) -> int:
        """Counts a split's items.

        Args:
            split: The split's name.

        Returns:
            The length of its sequence.
        """
        return len(self._sequences[split])

    def get_dataset(
        self,
        split: str = "train",
        shuffle: bool = True,
        seed: int | None = None,
        shard_info: seqio.ShardInfo | None = None,
        **_: Any,
    ) -> tf.data.Dataset:
        """Streams a split's items, each of which is read when it is needed.

        Args:
            split: The split's name.
            shuffle: Whether the items come in a random order.
            seed: Fixes that order.
            shard_info: Host `i` of `n` gets the items `i`, `i + n` and so on. By default, all.
            **_: Other arguments of seqio's, which are ignored.

        Returns:
            A dataset of dictionaries of tensors.

        Raises:
            InputError: The split is missing or empty, or its first item is no dictionary.
        """
        items = self._sequences.get(split, ())
        if len(items) == 0 or not isinstance(items[0], Mapping):
            raise InputError(f"The split {split!r} must hold dictionaries, and at least one")
        specs = {key: _spec_of(value) for key, value in items[0].items()}

        def read_arrays(index: np.ndarray) -> dict[str, np.ndarray]:
            item = items[int(index)]
            return {key: _as_array(item[key], spec.dtype) for key, spec in specs.items()}

        shard = shard_info or seqio.ShardInfo(index=0, num_shards=1)
        indices = tf.data.Dataset.range(shard.index, len(items), shard.num_shards)
        if shuffle:
            indices = indices.shuffle(len(items), seed)
        return indices.map(lambda index: python_steps.call(read_arrays, [index], specs))


def _spec_of(value: Any) -> tf.TensorSpec:
    """Returns the type and shape of a feature, with any first dimension left open."""
    tensor = tf.convert_to_tensor(value)
    shape = [] if tensor.shape.rank == 0 else [None, *tensor.shape[1:]]
    return tf.TensorSpec(shape, tensor.dtype)


def _as_array(value: Any, dtype: tf.DType) -> np.ndarray:
    """Returns a feature as the array that TensorFlow expects for its type."""
    # NumPy's own strings lose their trailing zero bytes.
    return np.asarray(value, object if dtype == tf.string else dtype.as_numpy_dtype)
