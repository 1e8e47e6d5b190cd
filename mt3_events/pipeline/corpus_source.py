"""A built dataset as a seqio data source."""

import os
from collections.abc import Mapping, Sequence
from typing import Any

import seqio
import tensorflow as tf

from mt3_events.base.errors import InputError
from mt3_events.preprocessors import graph, parsing
from mt3_events.stored import built

_OPEN_SHARDS = 16
# A cache lists its features' names, so a name can tell its origin before any example is read.
_STAMP = "built_as_"


def parse(data: tf.Tensor, dataset: tf.Tensor | str, split: str) -> graph.Example:
    return parsing.parse(data) | {"dataset": dataset, "in_training": int(split == "train")}


class CorpusSource(seqio.DataSource):
    """Yields records or, with `whole_pieces`, each piece's records as one batch.

    The dataset is looked up on every use, so it may be built or rebuilt after this is made.

    Args:
        name: The dataset's name.
        data_dir: TFDS's data directory. seqio's override of it applies.
        splits: The dataset's split for each of the task's.
        whole_pieces: Only for the evaluation splits, which are stored in order.
        needs_audio: Whether a dataset of notes alone is refused.
    """

    def __init__(
        self,
        name: str,
        data_dir: str | os.PathLike[str] | None,
        splits: Mapping[str, str],
        whole_pieces: bool,
        needs_audio: bool = True,
    ) -> None:
        super().__init__(splits=splits)
        self.name, self._split_map, self._whole_pieces = name, splits, whole_pieces
        self._needs_audio = needs_audio
        self._loader = seqio.utils.LazyTfdsLoader(
            f"{built.BUILDER_NAME}/{name}:{built.VERSION}", data_dir and os.fspath(data_dir)
        )

    def __repr__(self) -> str:
        return f"CorpusSource({self.name!r}, splits={dict(self._split_map)})"

    @property
    def dataset(self) -> built.BuiltDataset:
        return built.BuiltDataset.find(self.name, self._loader.data_dir)

    @property
    def splits(self) -> Sequence[str]:
        stored = self.dataset.splits
        return tuple(split for split, source in self._split_map.items() if source in stored)

    @property
    def supports_arbitrary_sharding(self) -> bool:
        return False

    def list_shards(self, split: str) -> Sequence[str]:
        return self.dataset.shards(self.stored_split(split))

    def num_input_examples(self, split: str) -> int:
        sizes = self.dataset.splits[self.stored_split(split)]
        return sizes["pieces" if self._whole_pieces else "records"]

    def get_dataset(
        self,
        split: str = "train",
        shuffle: bool = True,
        seed: int | None = None,
        shard_info: seqio.ShardInfo | None = None,
        **_: Any,
    ) -> tf.data.Dataset:
        stamp = self._stamp()
        stream = self.records(split, shuffle, seed, shard_info)
        return graph.preprocessor(lambda record: record | {stamp: 0})(stream)

    def records(
        self, split: str, shuffle: bool, seed: int | None, shard_info: seqio.ShardInfo | None
    ) -> tf.data.Dataset:
        paths = self.list_shards(split)
        if shard_info:
            paths = paths[shard_info.index :: shard_info.num_shards]
        files = tf.data.Dataset.from_tensor_slices(tf.constant(paths, tf.string))
        if shuffle:
            files = files.shuffle(max(len(paths), 1), seed=seed)
        # A record is larger than the buffer, which would only copy it once more.
        stream = files.interleave(
            lambda file: tf.data.TFRecordDataset(
                file, buffer_size=None if "://" in str(paths) else 0
            ),
            cycle_length=1 if self._whole_pieces else _OPEN_SHARDS,
        )
        stream = graph.preprocessor(lambda data: parse(data, self.name, split))(stream)
        if self._whole_pieces:
            stream = stream.group_by_window(
                key_func=lambda record: record["piece_records"],
                reduce_func=lambda count, piece: piece.batch(count),
                window_size_func=lambda count: count,
            )
        return stream

    def refuse_stale_cache(self, dataset: tf.data.Dataset) -> tf.data.Dataset:
        """The first preprocessor after the cache, which seqio finds by the task's name alone."""
        if self._stamp() not in dataset.element_spec:
            raise InputError(
                f"This task's seqio cache is stale: it was not made from the dataset now in "
                f"{self.dataset.folder}. Cache the task again with --overwrite, or pass "
                "use_cached=False"
            )
        return dataset

    def stored_split(self, split: str) -> str:
        if split not in self._split_map:
            raise InputError(
                f"This task has no split {split!r}; use {' or '.join(self._split_map)}"
            )
        if self._needs_audio:
            self.dataset.require_audio()
        if (stored := self._split_map[split]) not in self.dataset.splits:
            raise InputError(
                f"The dataset {self.name!r} has no {stored} pieces, so this task has no split "
                f"{split!r}. Put some in a {stored}/ folder and build it again"
            )
        return stored

    def _stamp(self) -> str:
        return _STAMP + self.dataset.metadata["fingerprint"]
