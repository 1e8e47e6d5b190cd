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

_READING = threading.Event()
_QUIET_SECONDS, _LONGEST_WAIT = 0.5, 30


class SequenceSource(seqio.DataSource):
    """A source for any sequences whose items are dictionaries of text, numbers or arrays.

    Args:
        splits: A sequence for each split. Its first item gives the features' types and ranks.
    """

    def __init__(self, splits: Mapping[str, Any]) -> None:
        super().__init__(splits=list(splits))
        self._sequences = dict(splits)

    @property
    def supports_arbitrary_sharding(self) -> bool:
        return True

    def list_shards(self, split: str) -> Sequence[str]:
        return [split]

    def num_input_examples(self, split: str) -> int:
        return len(self._sequences[split])

    def get_dataset(
        self,
        split: str = "train",
        shuffle: bool = True,
        seed: int | None = None,
        shard_info: seqio.ShardInfo | None = None,
        **_: Any,
    ) -> tf.data.Dataset:
        items = self._sequences.get(split, ())
        if not len(items) or not isinstance(items[0], Mapping):
            raise InputError(f"The split {split!r} must hold dictionaries, and at least one")
        specs = {key: _spec(value) for key, value in items[0].items()}

        def read(index: np.ndarray) -> list[np.ndarray]:
            _READING.set()
            item = items[int(index)]
            return [_array(item[key], spec.dtype) for key, spec in specs.items()]

        def example(index: tf.Tensor) -> dict[str, tf.Tensor]:
            values = tf.numpy_function(
                read, [index], [s.dtype for s in specs.values()], stateful=False
            )
            pairs = zip(specs.items(), tf.nest.flatten(values), strict=True)
            return {key: tf.ensure_shape(value, spec.shape) for (key, spec), value in pairs}

        return indices(len(items), shuffle, seed, shard_info).map(example)


def indices(
    size: int, shuffle: bool, seed: int | None, shard_info: seqio.ShardInfo | None
) -> tf.data.Dataset:
    shard = shard_info or seqio.ShardInfo(0, 1)
    own = tf.data.Dataset.range(shard.index, size, shard.num_shards)
    return own.shuffle(size, seed) if shuffle else own


@atexit.register
def _let_readers_rest() -> None:
    """A thread of TensorFlow's that enters Python while it shuts down hangs or aborts the process.

    With nothing consumed any more, they stop once their buffers are full.
    """
    deadline = time.monotonic() + _LONGEST_WAIT
    while _READING.is_set() and time.monotonic() < deadline:
        _READING.clear()
        time.sleep(_QUIET_SECONDS)


def _spec(value: Any) -> tf.TensorSpec:
    tensor = tf.convert_to_tensor(value)
    return tf.TensorSpec([None, *tensor.shape[1:]] if tensor.shape.rank else [], tensor.dtype)


def _array(value: Any, dtype: tf.DType) -> np.ndarray:
    # NumPy's own strings lose their trailing zero bytes.
    return np.asarray(value, object if dtype == tf.string else dtype.as_numpy_dtype)
