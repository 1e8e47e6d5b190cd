"""Sequences, such as the views of `sampling`, as seqio sources."""

import atexit
import threading
import time
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import seqio
import tensorflow as tf

from mt3_events.base.errors import InputError

# Set whenever one of TensorFlow's threads reads an item.
_ITEM_WAS_READ = threading.Event()
# At exit, the readers count as stopped once none has read for this long.
_QUIET_SECONDS = 0.5
_LONGEST_WAIT_SECONDS = 30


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
        dtypes = [spec.dtype for spec in specs.values()]

        def read_arrays(index: np.ndarray) -> list[np.ndarray]:
            _ITEM_WAS_READ.set()
            item = items[int(index)]
            return [_as_array(item[key], spec.dtype) for key, spec in specs.items()]

        def read_example(index: tf.Tensor) -> dict[str, tf.Tensor]:
            outputs = tf.numpy_function(read_arrays, [index], dtypes, stateful=False)
            tensors = tf.nest.flatten(outputs)  # A single output does not come in a list.
            return {
                key: tf.ensure_shape(tensor, specs[key].shape)
                for key, tensor in zip(specs, tensors, strict=True)
            }

        return host_indices(len(items), shuffle, seed, shard_info).map(read_example)


def host_indices(
    num_items: int, shuffle: bool, seed: int | None, shard_info: seqio.ShardInfo | None
) -> tf.data.Dataset:
    """Returns this host's share of the indices below `num_items`."""
    shard = shard_info or seqio.ShardInfo(index=0, num_shards=1)
    indices = tf.data.Dataset.range(shard.index, num_items, shard.num_shards)
    return indices.shuffle(num_items, seed) if shuffle else indices


@atexit.register
def _wait_for_readers() -> None:
    """Holds up Python's exit until TensorFlow's threads have stopped reading ahead.

    A thread that enters Python while it shuts down hangs or aborts the process. With nothing
    consumed any more, the threads stop once their buffers are full.
    """
    deadline = time.monotonic() + _LONGEST_WAIT_SECONDS
    while _ITEM_WAS_READ.is_set() and time.monotonic() < deadline:
        _ITEM_WAS_READ.clear()
        time.sleep(_QUIET_SECONDS)


def _spec_of(value: Any) -> tf.TensorSpec:
    """Returns the type and shape of a feature, with any first dimension left open."""
    tensor = tf.convert_to_tensor(value)
    shape = [] if tensor.shape.rank == 0 else [None, *tensor.shape[1:]]
    return tf.TensorSpec(shape, tensor.dtype)


def _as_array(value: Any, dtype: tf.DType) -> np.ndarray:
    """Returns a feature as the array that TensorFlow expects for its type."""
    # NumPy's own strings lose their trailing zero bytes.
    return np.asarray(value, object if dtype == tf.string else dtype.as_numpy_dtype)
