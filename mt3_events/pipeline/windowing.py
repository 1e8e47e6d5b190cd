"""The step of a task that gives its windows: from the stream, by their index."""

import secrets

import numpy as np
import seqio
import tensorflow as tf

from mt3_events.base import array_runs
from mt3_events.base.errors import InputError
from mt3_events.pipeline import python_steps
from mt3_events.pipeline.stream_datasets import examples_at
from mt3_events.preprocessors import graph
from mt3_events.sampling import orders
from mt3_events.sampling.stream.opening import Task
from mt3_events.sampling.stream.segment_stream import SegmentStream
from mt3_events.sampling.stream.streams import Shape, Stream, TooLongCount
from mt3_events.sampling.stream.training_stream import TrainingStream

Lengths = dict[str, int] | None
_NO_END = 2**62
_SEED_BITS = 31


class Windows:
    """Makes a task's examples, with frames of samples as their `inputs`.

    Attributes:
        too_long: Counts the targets that did not fit.
    """

    def __init__(self, task: Task) -> None:
        self._task = task
        self.too_long = TooLongCount(task.name)

    def by_index(
        self,
        sequence_length: Lengths,
        split: str,
        shuffle: bool,
        seed: int | None,
        shard_info: seqio.ShardInfo | None,
        num_epochs: int | None,
        first_example: int,
    ) -> tf.data.Dataset:
        """Returns this host's part of the stream. The arguments are those of `get_dataset`."""
        host = shard_info or seqio.ShardInfo(index=0, num_shards=1)
        if seed is None:
            # Hosts could not agree on a drawn seed, and their parts would overlap.
            seed = secrets.randbits(_SEED_BITS) if host.num_shards == 1 else 0
        seed %= 2**64  # TensorFlow takes negative seeds too.
        if num_epochs is not None and num_epochs < 0:  # As for tf.data's `repeat`.
            num_epochs = None
        stream = self._open(sequence_length, split, seed)
        if isinstance(stream, SegmentStream):
            order = _segments_of_host(stream, host, seed if shuffle else None)
            indices = tf.data.Dataset.from_tensor_slices(order).repeat(num_epochs)
            return examples_at(indices.skip(first_example), stream, split)

        is_endless = num_epochs is None and stream.epoch_size > 0
        stop = _NO_END if is_endless else stream.epoch_size * (num_epochs or 0)
        indices = tf.data.Dataset.range(first_example + host.index, stop, host.num_shards)
        return examples_at(indices, stream, split)

    def __call__(self, dataset: tf.data.Dataset, sequence_length: Lengths) -> tf.data.Dataset:
        """Replaces each stored record by a window that starts in it, or a piece by its segments.

        This is the preprocessor, for a task that a user puts together from this one's parts.
        """
        first_records = list(dataset.take(1))
        is_in_train = self._task.is_training and all(
            record["in_training"] for record in first_records
        )
        split = "train" if is_in_train else "eval"
        stream = self._open(sequence_length, split, seed=0, by_record=True)
        spec = {"indices": tf.TensorSpec([None], tf.int64)}

        def find(name: np.ndarray, *numbers: np.ndarray) -> dict[str, np.ndarray]:
            piece, first_frame, draw = map(int, numbers)
            if isinstance(stream, TrainingStream):
                return {"indices": stream.indices_of(name[0].decode(), piece, first_frame, draw)}
            assert isinstance(stream, SegmentStream)
            return {"indices": stream.indices_of(piece)}

        def indices_of(record: graph.Example, seed: tf.Tensor) -> graph.Example:
            # A piece is a batch of records, of which the first will do.
            name, piece, first_frame = (
                tf.reshape(record[key], [-1]) for key in ("dataset", "piece_index", "first_frame")
            )
            draw = tf.random.stateless_uniform([], seed, 0, 2**_SEED_BITS, tf.int64)
            return python_steps.call(find, [name, piece[0], first_frame[0], draw], spec)

        found = graph.preprocessor(indices_of, num_seeds=1)(dataset)
        return examples_at(found.map(lambda row: row["indices"]).unbatch(), stream, split)

    def _open(self, lengths: Lengths, split: str, seed: int, by_record: bool = False) -> Stream:
        if not lengths or "inputs" not in lengths:
            raise InputError('The task needs lengths, such as {"inputs": 256, "targets": 1024}')
        shape = Shape(lengths["inputs"], lengths.get("targets"))
        return self._task.open(split, shape, seed, self.too_long, by_record)


def _segments_of_host(stream: SegmentStream, host: seqio.ShardInfo, seed: int | None) -> np.ndarray:
    """Returns the segments of a host's pieces: in order, or shuffled if there is a seed."""
    own_pieces = slice(host.index, None, host.num_shards)
    edges = stream.piece_edges
    _, indices = array_runs.ranges(edges[:-1][own_pieces], edges[1:][own_pieces])
    return indices if seed is None else orders.generator(seed).permutation(indices)
