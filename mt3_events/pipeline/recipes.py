"""Trains on a recipe: a view of `sampling.Records`, which says which records come how often."""

from collections.abc import Sequence
from typing import Any

import seqio
import tensorflow as tf

from mt3_events.base import tfrecords
from mt3_events.base.errors import InputError
from mt3_events.pipeline.corpus_source import CorpusSource, DataDir, parse_record
from mt3_events.pipeline.mixtures import PooledSource
from mt3_events.pipeline.sequences import host_indices
from mt3_events.sampling import Records, views
from mt3_events.stored.built import data_root


def datasets_and_folder(recipe: Any) -> tuple[list[str], DataDir]:
    """Returns the names of a recipe's datasets, and the data directory that holds them.

    Raises:
        InputError: The recipe is empty, is not made of `Records`, or spans several directories.
    """
    leaves = views.leaves(recipe)
    if len(recipe) == 0 or not all(isinstance(leaf, Records) for leaf in leaves):
        raise InputError("A recipe is made of sampling.Records, and has at least one item")
    if len({data_root(leaf.data_dir).resolve() for leaf in leaves}) > 1:
        raise InputError("The datasets of a recipe must be in one data directory")
    return [leaf.name for leaf in leaves], leaves[0].data_dir


class RecipeSource(PooledSource):
    """A pool of datasets whose `train` is the items of a recipe, each once in an epoch."""

    def __init__(self, sources: Sequence[CorpusSource], recipe: Any) -> None:
        super().__init__(sources)
        self._recipe = recipe

    @property
    def supports_arbitrary_sharding(self) -> bool:
        """True, since hosts share out single records."""
        return True

    def num_input_examples(self, split: str) -> int:
        """Returns the number of records in an epoch."""
        if split == "train":
            return len(self._recipe)
        return super().num_input_examples(split)

    def _training_records(
        self, shuffle: bool, seed: int | None, shard_info: seqio.ShardInfo | None
    ) -> tf.data.Dataset:
        """Reads the recipe's items. The graph holds a table of their places, so no Python runs."""
        places = [place for leaf in views.leaves(self._recipe) for place in leaf.places()]
        names, paths, data_offsets, _, _ = zip(*places, strict=True)
        dataset_names = tf.constant(names, tf.string)
        shard_paths = tf.constant(paths, tf.string)
        record_starts = tf.constant(data_offsets, tf.int64) - tfrecords.HEADER_BYTES
        record_of_item = tf.constant(views.origins(self._recipe))

        def read_item(item: tf.Tensor) -> tf.data.Dataset:
            record = record_of_item[item]
            dataset_name = dataset_names[record]
            serialized = _read_one_record(shard_paths[record], record_starts[record])
            return serialized.map(lambda data: parse_record(data, dataset_name, "train"))

        return host_indices(len(self._recipe), shuffle, seed, shard_info).flat_map(read_item)


def _read_one_record(path: tf.Tensor, start: tf.Tensor) -> tf.data.Dataset:
    """Returns a dataset of the record at byte `start` of a file, whose checksums it verifies.

    `tf.data.TFRecordDataset` cannot start in the middle of a file, but the raw operation can.
    """
    # A record is larger than a buffer, which would only copy it once more.
    variant = tf.raw_ops.TFRecordDatasetV2(
        filenames=path, compression_type="", buffer_size=0, byte_offsets=start
    )
    return tf.data.experimental.from_variant(variant, tf.TensorSpec([], tf.string)).take(1)
