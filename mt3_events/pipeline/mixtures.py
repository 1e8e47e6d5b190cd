"""How often training draws from each dataset, and a source that pools their records."""

from collections.abc import Sequence
from typing import Any

import seqio
import tensorflow as tf

from mt3_events.pipeline.corpus_source import CorpusSource

# MT3's exponent, which gives small datasets more than their share.
_RATE_EXPONENT = 0.3


def rate(source: CorpusSource) -> float:
    """Returns a dataset's weight in a mixture: its seconds of training audio, to the power 0.3."""
    seconds = source.dataset.splits.get("train", {}).get("seconds", 0)
    return float(seconds) ** _RATE_EXPONENT


def task_rate(task: seqio.Task) -> float:
    """Returns the weight of a task's dataset, as a `seqio.Mixture` asks for it."""
    return rate(task.source)


class PooledSource(seqio.DataSource):
    """The records of several datasets in one stream, so that a mix can draw on any of them.

    `train` has no end, and draws from each dataset at its `rate`. `eval` has every record once.
    """

    def __init__(self, sources: Sequence[CorpusSource]) -> None:
        super().__init__(splits=["train", "eval"])
        self._sources = sources

    @property
    def splits(self) -> Sequence[str]:
        """The splits that any of the datasets has."""
        return [split for split in ("train", "eval") if self._sources_with(split)]

    @property
    def supports_arbitrary_sharding(self) -> bool:
        """False, since hosts share out whole files."""
        return False

    def list_shards(self, split: str) -> Sequence[str]:
        """Returns the files of the dataset that has the fewest: each host needs one of each."""
        return min((source.list_shards(split) for source in self._sources_with(split)), key=len)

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
        """Returns this host's parsed records."""
        if split == "train":
            return self._training_records(shuffle, seed, shard_info)
        return self._each_record_once(split, shuffle, seed, shard_info)

    def _training_records(
        self, shuffle: bool, seed: int | None, shard_info: seqio.ShardInfo | None
    ) -> tf.data.Dataset:
        """Draws training records at the datasets' rates, for ever."""
        sources = self._sources_with("train")
        streams = [source.records("train", shuffle, seed, shard_info) for source in sources]
        endless_streams = [stream.repeat() for stream in streams]
        rates = [rate(source) for source in sources]
        return tf.data.Dataset.sample_from_datasets(endless_streams, rates, seed)

    def _each_record_once(
        self, split: str, shuffle: bool, seed: int | None, shard_info: seqio.ShardInfo | None
    ) -> tf.data.Dataset:
        """Joins the datasets' records, and then takes this host's share."""
        sources = self._sources_with(split)
        streams = [source.records(split, shuffle, seed, shard_info=None) for source in sources]
        # Always seeded, so that all hosts take turns between the datasets alike.
        records = tf.data.Dataset.sample_from_datasets(streams, seed=seed or 0)
        if shard_info is None:
            return records
        return records.shard(shard_info.num_shards, shard_info.index)

    def _sources_with(self, split: str) -> list[CorpusSource]:
        """Returns the datasets that have a split."""
        return [source for source in self._sources if split in source.splits]
