"""Several datasets in one stream, without what leaks from one into another."""

import functools
import sys
from collections.abc import Sequence
from typing import Any

import numpy as np
import seqio
import tensorflow as tf

from mt3_events.base.terminal import listing
from mt3_events.curation import crossing
from mt3_events.pipeline.corpus_source import CorpusSource, parse
from mt3_events.pipeline.sequences import indices
from mt3_events.preprocessors import graph
from mt3_events.sampling import views
from mt3_events.stored import built, piece_index

_POWER = 0.3


def rate(source: CorpusSource) -> float:
    """MT3's temperature, applied to the seconds of training audio."""
    return float(source.dataset.splits.get("train", {}).get("seconds", 0)) ** _POWER


def task_rate(task: seqio.Task) -> float:
    return rate(task.source)


class LeakFilter:
    """A preprocessor that drops the training records that another dataset evaluates on."""

    def __init__(self, sources: Sequence[CorpusSource]) -> None:
        self._sources = sources

    def __call__(self, dataset: tf.data.Dataset) -> tf.data.Dataset:
        found = (source.dataset for source in self._sources)
        key = tuple((str(d.folder), d.metadata["fingerprint"]) for d in found)
        if not len(rows := _leaks(key)):
            return dataset
        owner, piece, first, stop = rows.T
        names = np.array([source.name for source in self._sources], object)[owner]

        def stays(record: graph.Example) -> tf.Tensor:
            begins = record["first_frame"]
            touches = (begins < stop) & (begins + record["num_frames"] > first)
            same = (record["piece_index"] == piece) & (record["dataset"] == names)
            return ~tf.reduce_any(touches & same) | (record["in_training"] == 0)

        return dataset.filter(tf.autograph.experimental.do_not_convert(stays))


@functools.lru_cache(4)
def _leaks(datasets: tuple[tuple[str, str], ...]) -> np.ndarray:
    """Takes folders and fingerprints. Returns rows of a dataset, a training piece and a span."""
    found = [built.BuiltDataset.at(built.data_root(folder)) for folder, _ in datasets]
    corpora = {dataset.folder.parent.name: piece_index.stored_pieces(dataset) for dataset in found}
    verdicts, rows, lines = crossing.leaks(corpora), [], []
    for number, (name, pieces) in enumerate(corpora.items()):
        for index, piece in enumerate(p for p in pieces if p.split == "train"):
            if verdict := verdicts.get((name, piece.id)):
                spans = [[0, piece.frames]] if verdict.kind else verdict.masked.tolist()
                rows += [[number, index, *span] for span in spans]
                extent = "all" if verdict.kind else "part"
                lines.append(f"{extent} of {name}/{piece.id}, for {verdict.others[0]}")
    print(
        listing("Leaks across datasets, left out of training", lines, in_report=False),
        file=sys.stderr,
    )
    return np.array(rows, np.int64).reshape(-1, 4)


class PooledSource(seqio.DataSource):
    """The records of several datasets. Training follows a recipe, or their rates for ever."""

    def __init__(self, sources: Sequence[CorpusSource], recipe: Any = None) -> None:
        super().__init__(splits=["train", "eval"])
        self._sources, self._recipe = sources, recipe

    @property
    def splits(self) -> Sequence[str]:
        return [split for split in ("train", "eval") if self._having(split)]

    @property
    def supports_arbitrary_sharding(self) -> bool:
        return self._recipe is not None

    def list_shards(self, split: str) -> Sequence[str]:
        """The fewest, since each host needs a shard of every dataset."""
        return min((source.list_shards(split) for source in self._having(split)), key=len)

    def num_input_examples(self, split: str) -> int:
        if split == "train" and self._recipe is not None:
            return len(self._recipe)
        return sum(source.num_input_examples(split) for source in self._having(split))

    def get_dataset(
        self,
        split: str = "train",
        shuffle: bool = True,
        seed: int | None = None,
        shard_info: seqio.ShardInfo | None = None,
        **_: Any,
    ) -> tf.data.Dataset:
        sources = self._having(split)
        if split != "train":
            streams = [source.records(split, shuffle, seed, None) for source in sources]
            joined = tf.data.Dataset.sample_from_datasets(streams, seed=seed or 0)
            return joined.shard(shard_info.num_shards, shard_info.index) if shard_info else joined
        if self._recipe is not None:
            return self._follow_recipe(shuffle, seed, shard_info)
        streams = [source.records(split, shuffle, seed, shard_info) for source in sources]
        endless = [stream.repeat() for stream in streams]
        return tf.data.Dataset.sample_from_datasets(endless, list(map(rate, sources)), seed)

    def _follow_recipe(
        self, shuffle: bool, seed: int | None, shard_info: seqio.ShardInfo | None
    ) -> tf.data.Dataset:
        """Reads each record as the one fixed-length record of its file, so that no Python runs."""
        places = (place for leaf in views.leaves(self._recipe) for place in leaf.places())
        columns = zip(*places, strict=True)
        types = [tf.string] * 2 + [tf.int64] * 3
        table, origins = (
            list(map(tf.constant, columns, types)),
            tf.constant(views.origins(self._recipe)),
        )

        def read(index: tf.Tensor) -> tf.data.Dataset:
            name, file, before, size, after = (column[origins[index]] for column in table)
            record = tf.data.FixedLengthRecordDataset(file, size, before, after, buffer_size=size)
            return record.map(lambda data: parse(data, name, "train"))

        return indices(len(self._recipe), shuffle, seed, shard_info).flat_map(read)

    def _having(self, split: str) -> list[CorpusSource]:
        return [source for source in self._sources if split in source.splits]
