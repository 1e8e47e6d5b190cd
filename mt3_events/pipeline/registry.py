"""Puts a dataset's tasks and mixtures into seqio's registries."""

import itertools
import os
from collections.abc import Callable, Sequence
from typing import Any

import seqio

from mt3_events.augmentation.changes import Augmentation
from mt3_events.base.errors import InputError
from mt3_events.notes import groupings
from mt3_events.pipeline import mixtures
from mt3_events.pipeline.chain import make_task
from mt3_events.pipeline.corpus_source import CorpusSource
from mt3_events.pipeline.task import TaskOptions
from mt3_events.sampling import Records, views
from mt3_events.stored import built
from mt3_events.stored.dataset_names import check_name
from mt3_events.tokens.encodings import ENCODINGS
from mt3_events.tokens.merges import EventMerges, MergesLike
from mt3_events.tokens.note_codec import ONE_BIN, VocabularyConfig
from mt3_events.tokens.task_names import task_name

VOCABULARIES = (VocabularyConfig(), ONE_BIN)
_MEGA = ("maestrov3", "guitarset", "urmp", "musicnet_em", "cerberus4", "slakh")
_Folder = str | os.PathLike[str] | None
# By the suffix of a task's name: the dataset's split for each of the task's.
_SPLITS = {
    "train": {"train": "train", "eval": "validation"},
    "validation": {"eval": "validation"},
    "test": {"eval": "test"},
}


def register(
    name: str,
    data_dir: str | os.PathLike[str] | None = None,
    *,
    grouping: groupings.GroupingLike = "full",
    max_examples_per_mix: int | None = None,
    skip_too_long: bool = False,
    vocab_config: VocabularyConfig | None = None,
    raw_frames: bool = False,
    augmentation: Augmentation | None = None,
    datasets: Sequence[str] | None = None,
    recipe: Any = None,
    merges: MergesLike | None = None,
) -> str:
    """Registers the tasks and mixtures of a dataset, replacing any of the same names.

    Reads no data, so the dataset may be built later. Returns `name`, so that gin can pass it on.

    Args:
        name: The name that the dataset is built with.
        data_dir: TFDS's data directory; by default $TFDS_DATA_DIR or ~/tensorflow_datasets.
        grouping: The programs: `full`, `midi_class`, `slakh`, `flat`, a table or its file.
        max_examples_per_mix: If set, a training example mixes 1 to this many windows.
        skip_too_long: Whether training skips and counts too long targets, instead of failing.
        vocab_config: A vocabulary to make tasks for, besides those with 127 and 1 velocity bins.
        raw_frames: Leaves the log-mel to the model. A frame is then its 128 samples and a 1.
        augmentation: Random changes to the training windows.
        datasets: Makes `name` a mixture of these, with the suffixes `train` and `eval`. For `mega`
            they are MT3's six by default.
        recipe: Makes `name` a mixture too, that trains on this view of `sampling.Records`.
        merges: Learnt merges or their file, for the tasks of the vocabulary that they are for.
    """
    if recipe is not None:
        datasets, data_dir = _ingredients(recipe)
    members = _members(name, datasets)
    changes = augmentation or Augmentation()
    learnt = EventMerges.load(merges) if merges else None
    if learnt:
        learnt.check(vocab_config := vocab_config or learnt.vocab_config)
    vocabularies = dict.fromkeys([*VOCABULARIES, vocab_config or VOCABULARIES[0]])
    for encoding, vocabulary in itertools.product(ENCODINGS, vocabularies):
        options = TaskOptions(
            encoding,
            vocabulary,
            grouping,
            max_examples_per_mix,
            skip_too_long,
            raw_frames,
            changes,
            learnt if vocabulary == vocab_config else None,
        )
        for member in members or [name]:
            _add_dataset(member, data_dir, options)
        if members:
            _add_mixture(name, members, data_dir, options, recipe)
    return name


def _ingredients(recipe: Any) -> tuple[list[str], _Folder]:
    leaves = views.leaves(recipe)
    if not len(recipe) or not all(isinstance(leaf, Records) for leaf in leaves):
        raise InputError("A recipe is made of sampling.Records, and has at least one item")
    if len({built.data_root(leaf.data_dir).resolve() for leaf in leaves}) > 1:
        raise InputError("The datasets of a recipe must be in one data directory")
    return [leaf.name for leaf in leaves], leaves[0].data_dir


def _members(name: str, datasets: Sequence[str] | None) -> list[str]:
    given = [datasets] if isinstance(datasets, str) else datasets
    members = list(dict.fromkeys(given or (_MEGA if name == "mega" else ())))
    for each in (name, *members):
        check_name(each)
    if name in members:
        raise InputError(f"The mixture {name} needs another name than its datasets")
    return members


def _add_dataset(name: str, data_dir: _Folder, options: TaskOptions) -> None:
    for suffix, splits in _SPLITS.items():
        training = suffix == "train"
        source = CorpusSource(name, data_dir, splits, whole_pieces=not training)
        filters = [_stem_check([source])] if training and options.augmentation.uses_stems else []
        put(make_task(_name(name, options, suffix), source, options, training, filters))
    put(seqio.Mixture(_name(name, options, "eval"), [_name(name, options, "validation")], 1))


def _add_mixture(
    name: str, members: list[str], data_dir: _Folder, options: TaskOptions, recipe: Any
) -> None:
    """Its training tasks are its own, since what leaks depends on the other datasets."""
    sources = [CorpusSource(m, data_dir, _SPLITS["train"], whole_pieces=False) for m in members]
    checks = [_stem_check(sources)] if options.augmentation.uses_stems else []
    checks.append(mixtures.LeakFilter(sources))
    if options.augmentation.across_datasets or recipe is not None:
        pooled = mixtures.PooledSource(sources, recipe)
        put(make_task(_name(name, options, "train"), pooled, options, True, checks))
    else:
        tasks = [
            make_task(_name(member, options, "train"), source, options, True, checks)
            for member, source in zip(members, sources, strict=True)
        ]
        put(seqio.Mixture(_name(name, options, "train"), tasks, mixtures.task_rate))
    scored = [_name(member, options, "validation") for member in members]
    put(seqio.Mixture(_name(name, options, "eval"), scored, 1))


def _stem_check(sources: Sequence[CorpusSource]) -> Callable[[Any], Any]:
    def check(dataset: Any) -> Any:
        if not any(source.dataset.metadata["has_stems"] for source in sources):
            raise InputError(f"{sources[0].dataset.folder} holds no stems; build it with --stems")
        return dataset

    return check


def _name(dataset: str, options: TaskOptions, suffix: str) -> str:
    return task_name(dataset, options.encoding, options.vocab_config, suffix)


def put(provider: seqio.Task | seqio.Mixture) -> None:
    """Replaces whatever has its name."""
    seqio.TaskRegistry.remove(provider.name)
    seqio.MixtureRegistry.remove(provider.name)
    registry = seqio.TaskRegistry if isinstance(provider, seqio.Task) else seqio.MixtureRegistry
    registry.add_provider(provider.name, provider)
