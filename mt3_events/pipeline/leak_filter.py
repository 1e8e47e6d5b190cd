"""Keeps a mixture from training on what another of its datasets is evaluated on."""

import functools
import logging
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import tensorflow as tf

from mt3_events.base.terminal import listing
from mt3_events.curation import crossing
from mt3_events.pipeline.corpus_source import CorpusSource
from mt3_events.preprocessors import graph
from mt3_events.stored import piece_index
from mt3_events.stored.built import BuiltDataset, data_root

_logger = logging.getLogger(__name__)


class _Build(NamedTuple):
    """One build of a dataset. Its fingerprint tells it from a later build in the same folder."""

    folder: str
    fingerprint: str


class _LeakedSpan(NamedTuple):
    """Frames of a training piece that another dataset has in its validation or test split."""

    dataset_number: int
    piece_number: int
    first_frame: int
    stop_frame: int


class LeakFilter:
    """A preprocessor that drops the training records that another dataset evaluates on."""

    def __init__(self, sources: Sequence[CorpusSource]) -> None:
        self._sources = sources

    def __call__(self, dataset: tf.data.Dataset) -> tf.data.Dataset:
        """Returns the records, without those in training that overlap a leaked span."""
        leaks = _find_leaks(tuple(_current_build(source) for source in self._sources))
        if not leaks:
            return dataset
        dataset_numbers, piece_numbers, leak_starts, leak_stops = np.array(leaks, np.int64).T
        dataset_names = np.array([source.name for source in self._sources], object)[dataset_numbers]

        def stays(record: graph.Example) -> tf.Tensor:
            start = record["first_frame"]
            stop = start + record["num_frames"]
            overlaps = (start < leak_stops) & (stop > leak_starts)
            same_dataset = record["dataset"] == dataset_names
            same_piece = same_dataset & (record["piece_index"] == piece_numbers)
            is_leaked = tf.reduce_any(same_piece & overlaps)
            return ~is_leaked | (record["in_training"] == 0)

        return dataset.filter(tf.autograph.experimental.do_not_convert(stays))


def _current_build(source: CorpusSource) -> _Build:
    """Returns the build that a source reads at present."""
    dataset = source.dataset
    return _Build(str(dataset.folder), dataset.metadata["fingerprint"])


@functools.lru_cache(maxsize=4)
def _find_leaks(builds: tuple[_Build, ...]) -> list[_LeakedSpan]:
    """Compares the datasets' notes, and logs what leaks. A mixture's tasks share the result."""
    datasets = [BuiltDataset.at(data_root(build.folder)) for build in builds]
    pieces_by_dataset = {
        dataset.folder.parent.name: piece_index.stored_pieces(dataset) for dataset in datasets
    }
    verdicts = crossing.leaks(pieces_by_dataset)

    leaks = []
    descriptions = []
    for dataset_number, (name, pieces) in enumerate(pieces_by_dataset.items()):
        training_pieces = [piece for piece in pieces if piece.split == "train"]
        for piece_number, piece in enumerate(training_pieces):
            verdict = verdicts.get((name, piece.id))
            if verdict is None:
                continue
            is_whole = bool(verdict.kind)  # Only a piece that goes whole has a kind of removal.
            spans = [[0, piece.frames]] if is_whole else verdict.masked.tolist()
            leaks += [_LeakedSpan(dataset_number, piece_number, *span) for span in spans]
            extent = "all" if is_whole else "part"
            descriptions.append(f"{extent} of {name}/{piece.id}, for {verdict.others[0]}")

    title = "Leaks across datasets, left out of training"
    level = logging.WARNING if descriptions else logging.INFO
    _logger.log(level, listing(title, descriptions, in_report=False))
    return leaks
