"""Opens the datasets of a task: which of their records are used, and how often each is drawn."""

import logging
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from mt3_events.base.errors import InputError
from mt3_events.sampling import views
from mt3_events.sampling.data_dirs import find_dataset
from mt3_events.sampling.stream.leak_filter import unleaked_records
from mt3_events.sampling.stream.task_options import TaskOptions
from mt3_events.stored.split_reader import SplitReader

_logger = logging.getLogger(__name__)
# MT3's exponent, which gives small datasets more than their share.
_RATE_EXPONENT = 0.3
_LEAKS = -1  # In place of the dataset of a record that leaks.


class OpenedSplit(NamedTuple):
    """One dataset's split, the records of it that do not leak, and its weight in the mixture."""

    reader: SplitReader
    is_kept: np.ndarray
    rate: float


def open_splits(options: TaskOptions, split: str) -> list[OpenedSplit]:
    """Opens a stored split of each dataset that has anything in it, and warns of the others.

    Raises:
        InputError: A dataset is not built, or has no audio and no soundfont; or none has anything
            in the split.
    """
    mixture = [find_dataset(name, options.data_dir) for name in options.datasets]
    splits = []
    for name, built in zip(options.datasets, mixture, strict=True):
        if options.only not in (None, name) or split not in built.splits:
            continue
        reader = SplitReader(built, split, needs_audio=not options.soundfonts)
        is_kept = unleaked_records(reader, mixture)
        if not is_kept.any():
            _logger.warning("All of %s's train leaks, so the mixture goes without it.", name)
            continue
        frames = reader.record_stops - reader.record_firsts
        seconds = built.splits[split]["seconds"] * frames[is_kept].sum() / frames.sum()
        rate = float(seconds**_RATE_EXPONENT * options.rate_factors.get(name, 1))
        splits.append(OpenedSplit(reader, is_kept, rate))
    if not splits and options.only is None:
        names = ", ".join(options.datasets)
        raise InputError(
            f"There are no {split} pieces to read in {names}. "
            f"Put some in a {split}/ folder and build again"
        )
    if not options.is_mixture:
        _check_event_types(options, splits[0].reader)
    return splits


def _check_event_types(options: TaskOptions, reader: SplitReader) -> None:
    """Raises InputError if a training task's further events would never be written."""
    encoding = options.token_format.event_encoding
    if encoding and reader.split == "train" and reader.event_types.isdisjoint(encoding.reads):
        raise InputError(
            f"{encoding.name} reads the events {', '.join(encoding.reads)}, and {reader.name} has "
            f"{', '.join(sorted(reader.event_types)) or 'none'}"
        )


def used_records(splits: Sequence[OpenedSplit], recipe: Any) -> list[np.ndarray]:
    """Marks the records of each split that training draws on: a recipe's, or else all."""
    if recipe is None:
        return [opened.is_kept for opened in splits]
    owners, records = listed_records(splits, recipe).T
    return [
        np.isin(np.arange(len(opened.is_kept)), records[owners == number])
        for number, opened in enumerate(splits)
    ]


def listed_records(splits: Sequence[OpenedSplit], recipe: Any) -> np.ndarray:
    """Returns [items, 2]: the dataset and the record of each item of a recipe that does not leak.

    A recipe is a view of `Records`.

    Raises:
        InputError: A dataset has been built again since the recipe was made, or all of it leaks.
    """
    rows_by_dataset = {}
    for number, opened in enumerate(splits):
        owners = np.where(opened.is_kept, number, _LEAKS)
        rows_by_dataset[opened.reader.name] = np.stack([owners, np.arange(len(owners))], axis=1)

    rows_by_leaf = []
    for leaf in views.leaves(recipe):
        # A dataset that leaks whole was not opened.
        rows = rows_by_dataset.get(leaf.name, np.full((len(leaf), 2), _LEAKS))
        if len(rows) != len(leaf):
            raise InputError(f"The dataset {leaf.name} has changed since the recipe was made")
        rows_by_leaf.append(rows)
    items = np.concatenate(rows_by_leaf)[views.origins(recipe)]
    items = items[items[:, 0] != _LEAKS]
    if not len(items):
        raise InputError("Every record of the recipe leaks, so there is nothing to train on")
    return items
