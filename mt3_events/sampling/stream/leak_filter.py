"""Keeps a mixture from training on what another of its datasets is evaluated on."""

import functools
import logging
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mt3_events.base.terminal import listing
from mt3_events.curation import across_datasets
from mt3_events.curation.recordings import listening
from mt3_events.stored import piece_index
from mt3_events.stored.built import BuiltDataset, data_root
from mt3_events.stored.split_reader import SplitReader

_logger = logging.getLogger(__name__)


class _Build(NamedTuple):
    """One build of a dataset. Its fingerprint tells it from a later build in the same folder."""

    folder: str
    fingerprint: str


class _LeakedSpan(NamedTuple):
    """Frames of a training piece that another dataset has in its validation or test split."""

    dataset: str
    piece_number: int
    first_frame: int
    stop_frame: int


def unleaked_records(reader: SplitReader, mixture: Sequence[BuiltDataset]) -> np.ndarray:
    """Marks the records of a split that no other dataset of the mixture evaluates on."""
    is_kept = np.ones(len(reader.record_pieces), bool)
    if reader.split != "train" or len(mixture) == 1:
        return is_kept
    builds = tuple(_Build(str(built.folder), built.metadata["fingerprint"]) for built in mixture)
    for leak in _find_leaks(builds):
        if leak.dataset == reader.name:
            own = slice(
                *reader.record_pieces.searchsorted([leak.piece_number, leak.piece_number + 1])
            )
            is_before = reader.record_stops[own] <= leak.first_frame
            is_after = reader.record_firsts[own] >= leak.stop_frame
            is_kept[own] &= is_before | is_after
    return is_kept


@functools.lru_cache(maxsize=4)
def _find_leaks(builds: tuple[_Build, ...]) -> list[_LeakedSpan]:
    """Compares the datasets' notes and sound, and logs what leaks, once for all tasks."""
    datasets = [BuiltDataset.at(data_root(build.folder)) for build in builds]
    pieces_by_dataset = {
        dataset.folder.parent.name: piece_index.stored_pieces(dataset) for dataset in datasets
    }
    corpora = {
        name: across_datasets.Corpus(pieces, listening.stored_fingerprints(dataset, pieces))
        for dataset, (name, pieces) in zip(datasets, pieces_by_dataset.items(), strict=True)
    }
    verdicts = across_datasets.leaks(corpora)

    leaks = []
    descriptions = []
    for name, pieces in pieces_by_dataset.items():
        training_pieces = [piece for piece in pieces if piece.split == "train"]
        for piece_number, piece in enumerate(training_pieces):
            verdict = verdicts.get((name, piece.id))
            if verdict is None:
                continue
            is_whole = bool(verdict.kind)  # Only a piece that goes whole has a kind of removal.
            spans = [[0, piece.frames]] if is_whole else verdict.masked.tolist()
            leaks += [_LeakedSpan(name, piece_number, *span) for span in spans]
            extent = "all" if is_whole else "part"
            descriptions.append(f"{extent} of {name}/{piece.id}, for {verdict.others[0]}")

    title = "Leaks across datasets, left out of training"
    level = logging.WARNING if descriptions else logging.INFO
    _logger.log(level, listing(title, descriptions, in_report=False))
    return leaks
