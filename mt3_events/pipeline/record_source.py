"""A built dataset's stored records as a seqio source, for pre-training on their notes."""

from collections.abc import Sequence
from typing import Any

import seqio
import tensorflow as tf

from mt3_events.base.errors import InputError
from mt3_events.pipeline.sequences import SequenceSource
from mt3_events.preprocessors import graph, parsing
from mt3_events.sampling.data_dirs import find_dataset
from mt3_events.sampling.stream.task_options import SPLITS_BY_SUFFIX, DataDir
from mt3_events.stored.built import BuiltDataset
from mt3_events.stored.split_reader import SplitReader

_STORED_SPLITS = SPLITS_BY_SUFFIX["train"]


class RecordSource(seqio.DataSource):
    """Reads the records one by one, so that a damaged one is named with its file and the remedy.

    The dataset is looked up on every use, so it may be built or rebuilt after this is made.
    """

    def __init__(self, name: str, data_dir: DataDir) -> None:
        super().__init__(splits=_STORED_SPLITS)
        self._name = name
        self._data_dir = data_dir

    @property
    def dataset(self) -> BuiltDataset:
        """The dataset as it is built at present."""
        return find_dataset(self._name, self._data_dir)

    @property
    def splits(self) -> Sequence[str]:
        """Those of the task's splits that the dataset has pieces for."""
        built_splits = self.dataset.splits
        return tuple(split for split, stored in _STORED_SPLITS.items() if stored in built_splits)

    @property
    def supports_arbitrary_sharding(self) -> bool:
        """True, since hosts share out single records."""
        return True

    def list_shards(self, split: str) -> Sequence[str]:
        """Returns the paths of a split's files."""
        return self._reader(split).shards

    def num_input_examples(self, split: str) -> None:
        """Gives no count, since seqio would then keep up to 10,000 records in memory."""

    def get_dataset(
        self,
        split: str = "train",
        shuffle: bool = True,
        seed: int | None = None,
        shard_info: seqio.ShardInfo | None = None,
        **_: Any,
    ) -> tf.data.Dataset:
        """Returns this host's parsed records."""
        serialized = SequenceSource({split: _SerializedRecords(self._reader(split))})
        parse = graph.preprocessor(lambda item: parsing.parse(item["record"]))
        return parse(serialized.get_dataset(split, shuffle, seed, shard_info))

    def _reader(self, split: str) -> SplitReader:
        if split not in self.splits:
            raise InputError(
                f"This task of {self._name!r} has no split {split!r}; it has "
                f"{', '.join(self.splits) or 'none'}. Its eval needs validation pieces"
            )
        return SplitReader(self.dataset, _STORED_SPLITS[split], needs_audio=False)


class _SerializedRecords:
    def __init__(self, reader: SplitReader) -> None:
        self._reader = reader

    def __len__(self) -> int:
        return len(self._reader.record_pieces)

    def __getitem__(self, index: int) -> dict[str, bytes]:
        return {"record": self._reader.read_record(index)}
