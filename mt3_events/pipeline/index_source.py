"""The seqio source of a transcription task, which yields the indices of its examples."""

import secrets
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import seqio
import tensorflow as tf

from mt3_events.base.errors import InputError
from mt3_events.sampling import orders
from mt3_events.sampling.data_dirs import find_dataset
from mt3_events.sampling.stream.segment_stream import SegmentStream
from mt3_events.sampling.stream.stream import Lengths, Stream
from mt3_events.sampling.stream.task_options import SPLITS_BY_SUFFIX
from mt3_events.sampling.stream.task_streams import TaskStreams
from mt3_events.stored.built import BuiltDataset

_NO_END = 2**62
_SEED_BITS = 31
_ONLY_HOST = seqio.ShardInfo(index=0, num_shards=1)
# For a caller that gives no lengths, as a plain `seqio.Task` does not.
_USUAL_LENGTHS = {"inputs": 256}


def settled_seed(seed: int | None, shard_info: seqio.ShardInfo | None) -> int:
    """Returns the seed of a stream, for any that seqio takes."""
    if seed is not None:
        return int(seed) % 2**64
    # Hosts could not agree on a drawn seed, and their parts would overlap.
    return secrets.randbits(_SEED_BITS) if (shard_info or _ONLY_HOST).num_shards == 1 else 0


class IndexSource(seqio.DataSource):
    """Yields an `index`, with its `split` and `seed`, for each example that `read_windows` reads.

    The datasets are looked up on every use, so they may be built or rebuilt after this is made.
    """

    def __init__(self, streams: TaskStreams) -> None:
        self._streams = streams
        self._options = streams.options
        super().__init__(splits=SPLITS_BY_SUFFIX[self._options.suffix])

    def __repr__(self) -> str:
        return f"IndexSource({self._options.name!r})"

    @property
    def splits(self) -> Sequence[str]:
        """Those of the task's splits that a dataset has pieces for."""
        all_splits = SPLITS_BY_SUFFIX[self._options.suffix]
        return tuple(split for split in all_splits if self._datasets_with(split))

    @property
    def supports_arbitrary_sharding(self) -> bool:
        """True, since any number of hosts can share out the indices."""
        return True

    @property
    def caching_permitted(self) -> bool:
        """False, since a cache would hold one epoch's windows for all epochs."""
        return False

    def list_shards(self, split: str) -> Sequence[str]:
        """Returns the files that hold a split."""
        stored = self._options.stored_split(split)
        return [path for dataset in self._datasets_with(split) for path in dataset.shards(stored)]

    def num_input_examples(self, split: str) -> int:
        """Returns the examples in an epoch, at 256 frames each."""
        return self._open(split, _USUAL_LENGTHS).epoch_size

    def get_dataset(
        self,
        split: str = "train",
        shuffle: bool = True,
        seed: int | None = None,
        shard_info: seqio.ShardInfo | None = None,
        *,
        sequence_length: Mapping[str, int] | None = _USUAL_LENGTHS,
        use_cached: bool = False,
        num_epochs: int | None = 1,
        first_example: int = 0,
    ) -> tf.data.Dataset:
        """Returns this host's indices. `TranscriptionTask.get_dataset` explains the arguments."""
        seed = settled_seed(seed, shard_info)
        host = shard_info or _ONLY_HOST
        if num_epochs is not None and num_epochs < 0:  # As for tf.data's `repeat`.
            num_epochs = None
        stream = self._open(split, sequence_length)
        constants: dict[str, Any] = {"split": split, "seed": np.uint64(seed).view(np.int64)}

        if isinstance(stream, SegmentStream):
            (order,) = np.nonzero(stream.pieces % host.num_shards == host.index)
            if shuffle:
                order = orders.generator(seed).permutation(order)
            indices = tf.data.Dataset.from_tensor_slices(order).repeat(num_epochs)
            indices = indices.skip(first_example)
            constants["segment_frames"] = stream.lengths.frames
        else:
            stop = self._stop_index(stream, num_epochs)
            indices = tf.data.Dataset.range(first_example + host.index, stop, host.num_shards)

        columns = {
            key: tf.data.Dataset.from_tensors(value).repeat() for key, value in constants.items()
        }
        return tf.data.Dataset.zip({"index": indices} | columns)

    def require_split(self, split: str) -> None:
        """Raises InputError, with the remedy, if the task or its datasets lack a split."""
        stored = self._options.stored_split(split)
        if not self._datasets_with(split):
            name = self._options.only or self._options.prefix
            raise InputError(
                f"The dataset {name!r} has no {stored} pieces, so this task has no split "
                f"{split!r}. Put some in a {stored}/ folder and build it again"
            )

    def _open(self, split: str, sequence_length: Mapping[str, int] | None) -> Stream:
        self.require_split(split)
        return self._streams.open(split, Lengths.of(sequence_length))

    def _stop_index(self, stream: Stream, num_epochs: int | None) -> int:
        options = self._options
        # The windows of such a mix have no epoch in common.
        has_no_epochs = options.is_mixture and options.mixes_across_datasets and not options.recipe
        if num_epochs is None or (has_no_epochs and stream.split == "train"):
            return _NO_END if stream.epoch_size else 0
        return stream.epoch_size * num_epochs

    def _datasets_with(self, split: str) -> list[BuiltDataset]:
        options = self._options
        names = [options.only] if options.only else options.datasets
        datasets = [find_dataset(name, options.data_dir) for name in names]
        return [dataset for dataset in datasets if options.stored_split(split) in dataset.splits]
