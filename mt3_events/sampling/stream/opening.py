"""Opens the stream that a task's name stands for, without seqio."""

import difflib
import inspect
from collections.abc import Mapping
from typing import Any, NamedTuple

from mt3_events.base.errors import InputError
from mt3_events.sampling.stream import declarations
from mt3_events.sampling.stream.segment_stream import SegmentStream
from mt3_events.sampling.stream.streams import Shape, Stream, TooLongCount
from mt3_events.sampling.stream.task_options import SPLITS_BY_SUFFIX, DataDir, Datasets, TaskOptions
from mt3_events.sampling.stream.training_stream import TrainingStream
from mt3_events.stored.built import built_names, data_root
from mt3_events.tokens import task_names
from mt3_events.tokens.encodings import ENCODINGS


class Task(NamedTuple):
    """All that makes a task's examples, other than a split, lengths and a seed."""

    name: str
    suffix: str
    datasets: Datasets
    options: TaskOptions

    @property
    def is_training(self) -> bool:
        """Whether it takes random windows, and not consecutive segments."""
        return self.suffix == "train"

    def stored_split(self, split: str | None) -> str:
        """Returns the datasets' split for one of the task's; by default, for its first."""
        splits = SPLITS_BY_SUFFIX[self.suffix]
        if split is not None and split not in splits:
            raise InputError(f"This task has no split {split!r}; use {' or '.join(splits)}")
        return splits[split or next(iter(splits))]

    def open(
        self,
        split: str | None,
        shape: Shape,
        seed: int,
        too_long: TooLongCount | None = None,
        by_record: bool = False,
    ) -> Stream:
        """Opens the stream of one of the task's splits. `TrainingStream` explains the arguments."""
        stored = self.stored_split(split)
        too_long = too_long or TooLongCount(self.name)
        if not self.is_training:
            return SegmentStream(self.datasets, stored, self.options, shape, too_long)
        return TrainingStream(self.datasets, stored, seed, self.options, shape, too_long, by_record)


def named_task(name: str, data_dir: DataDir, keywords: Mapping[str, Any]) -> Task:
    """Returns the task of a name, with the keywords of `tasks.register`.

    Without any keywords, it has those that this process registered the same data with.

    Raises:
        InputError: No task can have this name, or the keywords are not valid or contradict it.
    """
    parts = task_names.read_name(name)
    if parts is None:
        nearest = ", ".join(_nearest_names(name, data_dir))
        raise InputError(f"No task is named {name!r}. The nearest names are {nearest}")
    unknown = keywords.keys() - inspect.signature(declarations.declare).parameters
    if unknown:
        raise InputError(
            f"{min(unknown)} is no option of a task. Changes such as pitch_shift go into "
            "augmentation=Augmentation(...)"
        )
    declared = None if keywords else _registered(parts.dataset, data_dir)
    declared = declared or declarations.declare(parts.dataset, data_dir, **keywords)
    names_vocabulary = any(keywords.get(key) for key in ("token_format", "vocab_config", "merges"))
    if names_vocabulary and declared.options.vocab_config != parts.vocab_config:
        raise InputError(
            f"{name} has {parts.vocab_config}, but the options have {declared.options.vocab_config}"
        )
    suffix = "validation" if parts.suffix == "eval" else parts.suffix
    options = declared.options_for(parts.encoding, parts.vocab_config)
    return Task(name, suffix, declared.datasets, options)


def _registered(dataset: str, data_dir: DataDir) -> declarations.Declaration | None:
    declared = declarations.REGISTERED.get(dataset)
    if declared is None or data_dir is None:
        return declared
    is_same_data = data_root(data_dir).resolve() == data_root(declared.datasets.data_dir).resolve()
    return declared if is_same_data else None


def _nearest_names(name: str, data_dir: DataDir) -> list[str]:
    datasets = {*built_names(data_dir), *declarations.REGISTERED} or {"mine"}
    names = [
        f"{dataset}_{encoding}{bins}_{suffix}"
        for dataset in sorted(datasets)
        for encoding in ENCODINGS
        for bins in ("", "_vb1")
        for suffix in SPLITS_BY_SUFFIX
    ]
    # One who gives a dataset's name most likely means its usual task.
    meant = f"{name}_notes_ties_vb1_train" if name in datasets else name
    return difflib.get_close_matches(meant, names, cutoff=0)
