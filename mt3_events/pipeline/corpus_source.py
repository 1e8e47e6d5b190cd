"""Built datasets as seqio data sources of their stored records.

seqio's cache and `register_events` read these. A transcription task reads its windows by index.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import seqio
import tensorflow as tf

from mt3_events.base.errors import InputError
from mt3_events.pipeline.sequences import SequenceSource
from mt3_events.preprocessors import graph, parsing
from mt3_events.sampling.data_dirs import find_dataset
from mt3_events.sampling.stream.task_options import DataDir
from mt3_events.stored.built import BuiltDataset
from mt3_events.stored.split_reader import SplitReader

# How many files a stream of records takes turns between.
_OPEN_SHARDS = 16


def parse_record(serialized: tf.Tensor, dataset_name: tf.Tensor | str, split: str) -> graph.Example:
    """Parses a stored record, and adds its `dataset`'s name and `in_training`, which is 0 or 1."""
    origin = {"dataset": dataset_name, "in_training": int(split == "train")}
    return parsing.parse(serialized) | origin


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
        data_dir: DataDir,
        splits: Mapping[str, str],
        whole_pieces: bool,
        needs_audio: bool = True,
    ) -> None:
        super().__init__(splits=splits)
        self.name = name
        self._split_map = splits
        self._whole_pieces = whole_pieces
        self._needs_audio = needs_audio
        self._data_dir = data_dir

    def __repr__(self) -> str:
        return f"CorpusSource({self.name!r}, splits={dict(self._split_map)})"

    @property
    def dataset(self) -> BuiltDataset:
        """The dataset as it is built at present."""
        return find_dataset(self.name, self._data_dir)

    @property
    def splits(self) -> Sequence[str]:
        """Those of the task's splits that the dataset has pieces for."""
        built_splits = self.dataset.splits
        return tuple(split for split, stored in self._split_map.items() if stored in built_splits)

    @property
    def supports_arbitrary_sharding(self) -> bool:
        """False, since hosts share out whole files."""
        return False

    def list_shards(self, split: str) -> Sequence[str]:
        """Returns the paths of a split's files."""
        return self.dataset.shards(self.stored_split(split))

    def num_input_examples(self, split: str) -> int:
        """Returns the number of records or, with `whole_pieces`, of pieces."""
        counts = self.dataset.splits[self.stored_split(split)]
        return counts["pieces" if self._whole_pieces else "records"]

    def get_dataset(
        self,
        split: str = "train",
        shuffle: bool = True,
        seed: int | None = None,
        shard_info: seqio.ShardInfo | None = None,
        **_: Any,
    ) -> tf.data.Dataset:
        """Returns this host's `records`, with a feature whose name tells the dataset's build."""
        stamp_key = self._stamp_key()
        records = self.records(split, shuffle, seed, shard_info)
        return graph.preprocessor(lambda record: record | {stamp_key: 0})(records)

    def records(
        self, split: str, shuffle: bool, seed: int | None, shard_info: seqio.ShardInfo | None
    ) -> tf.data.Dataset:
        """Returns the parsed records of this host's files. `shuffle` reorders only the files."""
        paths = self.list_shards(split)
        if shard_info:
            paths = paths[shard_info.index :: shard_info.num_shards]
        files = tf.data.Dataset.from_tensor_slices(tf.constant(paths, tf.string))
        if shuffle:
            files = files.shuffle(max(len(paths), 1), seed=seed)

        # A local record is larger than the buffer, which would only copy it once more.
        is_remote = any("://" in path for path in paths)
        buffer_size = None if is_remote else 0
        serialized = files.interleave(
            lambda file: tf.data.TFRecordDataset(file, buffer_size=buffer_size),
            cycle_length=1 if self._whole_pieces else _OPEN_SHARDS,
        )
        records = graph.preprocessor(lambda data: parse_record(data, self.name, split))(serialized)
        return _batch_by_piece(records) if self._whole_pieces else records

    def refuse_stale_cache(self, dataset: tf.data.Dataset) -> tf.data.Dataset:
        """Raises InputError if the records were cached from another build of the dataset.

        This is the first preprocessor after the cache, which seqio finds by the task's name alone.
        """
        if self._stamp_key() not in dataset.element_spec:
            raise InputError(
                f"This task's seqio cache is stale: it was not made from the dataset now in "
                f"{self.dataset.folder}. Cache the task again with --overwrite, or pass "
                "use_cached=False"
            )
        return dataset

    def stored_split(self, split: str) -> str:
        """Returns the dataset's split for one of the task's.

        Raises:
            InputError: The task or the dataset has no such split, or needed audio is missing.
        """
        if split not in self._split_map:
            raise InputError(
                f"This task has no split {split!r}; use {' or '.join(self._split_map)}"
            )
        dataset = self.dataset
        if self._needs_audio:
            dataset.require_audio()
        stored = self._split_map[split]
        if stored not in dataset.splits:
            raise InputError(
                f"The dataset {self.name!r} has no {stored} pieces, so this task has no split "
                f"{split!r}. Put some in a {stored}/ folder and build it again"
            )
        return stored

    def _stamp_key(self) -> str:
        """Returns the name of a feature that only this build's records have.

        A cache lists its features' names, so a name can tell its origin before any example is read.
        """
        return "built_as_" + self.dataset.metadata["fingerprint"]


class CheckedSource(CorpusSource):
    """Reads the records one by one, so that a damaged one is named with its file and the remedy."""

    @property
    def supports_arbitrary_sharding(self) -> bool:
        """True, since hosts share out single records."""
        return True

    def records(
        self, split: str, shuffle: bool, seed: int | None, shard_info: seqio.ShardInfo | None
    ) -> tf.data.Dataset:
        """Returns this host's parsed records."""
        reader = SplitReader(self.dataset, self.stored_split(split), self._needs_audio)
        serialized = SequenceSource({split: _SerializedRecords(reader)})
        parse = graph.preprocessor(lambda item: parse_record(item["record"], self.name, split))
        return parse(serialized.get_dataset(split, shuffle, seed, shard_info))


class _SerializedRecords:
    def __init__(self, reader: SplitReader) -> None:
        self._reader = reader

    def __len__(self) -> int:
        return len(self._reader.record_pieces)

    def __getitem__(self, index: int) -> dict[str, bytes]:
        return {"record": self._reader.read_record(index)}


class PooledSource(seqio.DataSource):
    """The records of several datasets, each once."""

    def __init__(self, sources: Sequence[CorpusSource]) -> None:
        super().__init__(splits=["train", "eval"])
        self._sources = sources

    @property
    def splits(self) -> Sequence[str]:
        """The splits that any of the datasets has."""
        return [split for split in ("train", "eval") if self._sources_with(split)]

    @property
    def supports_arbitrary_sharding(self) -> bool:
        """True, since hosts share out single records."""
        return True

    def list_shards(self, split: str) -> Sequence[str]:
        """Returns the files of all the datasets."""
        return [path for source in self._sources_with(split) for path in source.list_shards(split)]

    def num_input_examples(self, split: str) -> int:
        """Returns the number of records in all the datasets."""
        return sum(source.num_input_examples(split) for source in self._sources_with(split))

    def get_dataset(
        self,
        split: str = "train",
        shuffle: bool = True,
        seed: int | None = None,
        shard_info: seqio.ShardInfo | None = None,
        **_: Any,
    ) -> tf.data.Dataset:
        """Joins the datasets' records, and then takes this host's share."""
        # Always seeded, so that all hosts put the records in one order.
        streams = [s.records(split, shuffle, seed or 0, None) for s in self._sources_with(split)]
        records = tf.data.Dataset.sample_from_datasets(streams, seed=seed or 0)
        if shard_info is None:
            return records
        return records.shard(shard_info.num_shards, shard_info.index)

    def _sources_with(self, split: str) -> list[CorpusSource]:
        """Returns the datasets that have a split."""
        return [source for source in self._sources if split in source.splits]


def _batch_by_piece(records: tf.data.Dataset) -> tf.data.Dataset:
    """Makes one batch of each piece's records.

    They follow each other, and each holds their number. So a window of that many fills with exactly
    one piece.
    """
    return records.group_by_window(
        key_func=lambda record: record["piece_records"],
        reduce_func=lambda num_records, piece: piece.batch(num_records),
        window_size_func=lambda num_records: num_records,
    )
