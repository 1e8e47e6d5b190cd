"""Puts a dataset's tasks and mixtures into seqio's registries."""

import dataclasses
import os
from collections.abc import Iterator, Sequence
from typing import Any

import seqio
import tensorflow as tf

from mt3_events.augmentation.changes import Augmentation
from mt3_events.base.errors import InputError
from mt3_events.notes import groupings
from mt3_events.pipeline import mixtures, recipes
from mt3_events.pipeline.chain import make_task
from mt3_events.pipeline.corpus_source import CorpusSource, DataDir
from mt3_events.pipeline.leak_filter import LeakFilter
from mt3_events.pipeline.task import TaskOptions
from mt3_events.preprocessors import graph
from mt3_events.stored.dataset_names import check_name
from mt3_events.tokens.encodings import ENCODINGS
from mt3_events.tokens.merges import EventMerges, MergesLike
from mt3_events.tokens.note_codec import ONE_BIN, VocabularyConfig
from mt3_events.tokens.task_names import task_name
from mt3_events.tokens.token_format import TokenFormat, settle_format

# Every dataset gets tasks with these: 127 velocity bins, and 1.
_STANDARD_VOCABULARIES = (VocabularyConfig(), ONE_BIN)
# The datasets of MT3's mixture `mega`.
_MEGA_DATASETS = ("maestrov3", "guitarset", "urmp", "musicnet_em", "cerberus4", "slakh")
# By the suffix of a task's name: the dataset's split for each of the task's.
SPLITS_BY_SUFFIX = {
    "train": {"train": "train", "eval": "validation"},
    "validation": {"eval": "validation"},
    "test": {"eval": "test"},
}


def register(
    name: str,
    data_dir: str | os.PathLike[str] | None = None,
    *,
    grouping: groupings.GroupingLike = TokenFormat.grouping,
    max_examples_per_mix: int | None = None,
    skip_too_long: bool = False,
    vocab_config: VocabularyConfig | None = None,
    raw_frames: bool = False,
    augmentation: Augmentation | None = None,
    datasets: Sequence[str] | None = None,
    recipe: Any = None,
    merges: MergesLike | None = TokenFormat.merges,
    token_format: TokenFormat | None = None,
) -> str:
    """Registers the tasks and mixtures of a dataset, replacing any of the same names.

    The tasks are named `{name}_{onsets|notes|notes_ties}[_vb1]_{train|validation|test}`, and the
    mixture that is scored during training ends in `_eval`. No data is read, so the dataset may be
    built later.

    Args:
        name: The name that the dataset is built with.
        data_dir: TFDS's data directory; by default $TFDS_DATA_DIR or ~/tensorflow_datasets.
        grouping: Which programs count as one: `full` (none), `midi_class`, `slakh`, `flat` (all),
            a table or its file.
        max_examples_per_mix: If set, a training example mixes 1 to this many windows.
        skip_too_long: Whether training skips and counts too long targets, instead of failing.
        vocab_config: A vocabulary to make tasks for, besides those with 127 and 1 velocity bins.
            By default it is that of the merges.
        raw_frames: Leaves the log-mel to the model. A frame is then its 128 samples and a 1.
        augmentation: Random changes to the training windows.
        datasets: Makes `name` a mixture of these, with the suffixes `train` and `eval`. For `mega`
            they are MT3's six by default.
        recipe: Makes `name` a mixture that trains on this view of `sampling.Records`. The view
            then decides `datasets` and `data_dir`.
        merges: Learnt merges or their file, for the tasks of the vocabulary that they are for.
        token_format: `grouping`, `vocab_config` and `merges` as one value. Tasks are made for every
            encoding, whatever the format's own is.

    Returns:
        `name`, so that gin can pass it on to `task_name`.

    Raises:
        InputError: A name or an option is not valid, the merges are for another vocabulary, or a
            keyword contradicts `token_format`.

    Example:
        >>> import seqio
        >>> from mt3_events import tasks
        >>> tasks.register("mine")
        'mine'
        >>> task = seqio.get_mixture_or_task("mine_notes_ties_vb1_test")
        >>> examples = task.get_dataset({"inputs": 256, "targets": 1024}, "eval", shuffle=False)
        >>> next(examples.as_numpy_iterator())["inputs"].shape
        (256, 512)
    """
    if recipe is not None:
        datasets, data_dir = recipes.datasets_and_folder(recipe)
    members = _mixture_members(name, datasets)
    token_format = _settle_format(token_format, grouping, vocab_config, merges)
    for task_format in _task_formats(token_format):
        options = TaskOptions(
            task_format,
            max_examples_per_mix=max_examples_per_mix,
            skip_too_long=skip_too_long,
            raw_frames=raw_frames,
            augmentation=augmentation or Augmentation(),
        )
        for dataset in members or [name]:
            _add_dataset(dataset, data_dir, options)
        if members:
            _add_mixture(name, members, data_dir, options, recipe)
    return name


def put(provider: seqio.Task | seqio.Mixture) -> None:
    """Registers a task or a mixture, in the place of whatever has its name."""
    seqio.TaskRegistry.remove(provider.name)
    seqio.MixtureRegistry.remove(provider.name)
    registry = seqio.TaskRegistry if isinstance(provider, seqio.Task) else seqio.MixtureRegistry
    registry.add_provider(provider.name, provider)


def _mixture_members(name: str, datasets: Sequence[str] | None) -> list[str]:
    """Returns the datasets that `name` mixes, each once. A single dataset has none."""
    if isinstance(datasets, str):
        datasets = [datasets]
    if not datasets and name == "mega":
        datasets = _MEGA_DATASETS
    members = list(dict.fromkeys(datasets or ()))
    check_name(name)
    for member in members:
        check_name(member)
    if name in members:
        raise InputError(f"The mixture {name} needs another name than its datasets")
    return members


def _settle_format(
    token_format: TokenFormat | None,
    grouping: groupings.GroupingLike,
    vocab_config: VocabularyConfig | None,
    merges: MergesLike | None,
) -> TokenFormat:
    """Joins `register`'s keywords into a format. Merges bring their vocabulary if none is given."""
    merges = EventMerges.load(merges) if merges else None
    if token_format is None and vocab_config is None:
        vocab_config = merges.vocab_config if merges else TokenFormat.vocab_config
    return settle_format(token_format, grouping=grouping, vocab_config=vocab_config, merges=merges)


def _task_formats(token_format: TokenFormat) -> Iterator[TokenFormat]:
    """Yields the format in every encoding, with the standard vocabularies and its own."""
    vocab_configs = dict.fromkeys([*_STANDARD_VOCABULARIES, token_format.vocab_config])
    for encoding in ENCODINGS:
        for vocab_config in vocab_configs:
            merges = token_format.merges if vocab_config == token_format.vocab_config else None
            yield dataclasses.replace(
                token_format, encoding=encoding, vocab_config=vocab_config, merges=merges
            )


def _add_dataset(name: str, data_dir: DataDir, options: TaskOptions) -> None:
    """Registers a dataset's three tasks and its `_eval` mixture, in one token format."""
    for suffix, splits in SPLITS_BY_SUFFIX.items():
        training = suffix == "train"
        source = CorpusSource(name, data_dir, splits, whole_pieces=not training)
        record_steps = []
        if training and options.augmentation.uses_stems:
            record_steps.append(_require_stems_fn([source]))
        put(make_task(_name(name, options, suffix), source, options, training, record_steps))
    _add_eval_mixture(name, [name], options)


def _add_mixture(
    name: str, members: list[str], data_dir: DataDir, options: TaskOptions, recipe: Any
) -> None:
    """Registers the `_train` and `_eval` of several datasets, in one token format.

    It does not share its members' registered training tasks, since what leaks from a dataset
    depends on the others in the mixture.
    """
    sources = [
        CorpusSource(member, data_dir, SPLITS_BY_SUFFIX["train"], whole_pieces=False)
        for member in members
    ]
    record_steps = []
    if options.augmentation.uses_stems:
        record_steps.append(_require_stems_fn(sources))
    record_steps.append(LeakFilter(sources))

    def training_task(dataset: str, source: seqio.DataSource) -> seqio.Task:
        full_name = _name(dataset, options, "train")
        return make_task(full_name, source, options, training=True, record_steps=record_steps)

    if recipe is not None:
        put(training_task(name, recipes.RecipeSource(sources, recipe)))
    elif options.augmentation.across_datasets:
        put(training_task(name, mixtures.PooledSource(sources)))
    else:
        tasks = [training_task(source.name, source) for source in sources]
        put(seqio.Mixture(_name(name, options, "train"), tasks, default_rate=mixtures.task_rate))
    _add_eval_mixture(name, members, options)


def _add_eval_mixture(name: str, datasets: list[str], options: TaskOptions) -> None:
    """Registers the mixture that is scored during training. It holds no test pieces."""
    validation_tasks = [_name(dataset, options, "validation") for dataset in datasets]
    put(seqio.Mixture(_name(name, options, "eval"), validation_tasks, default_rate=1))


def _require_stems_fn(sources: Sequence[CorpusSource]) -> graph.Preprocessor:
    """Returns a step that raises InputError unless some dataset was built with stems."""

    def require_stems(dataset: tf.data.Dataset) -> tf.data.Dataset:
        if not any(source.dataset.metadata["has_stems"] for source in sources):
            raise InputError(f"{sources[0].dataset.folder} holds no stems; build it with --stems")
        return dataset

    return require_stems


def _name(dataset: str, options: TaskOptions, suffix: str) -> str:
    """Returns the name of a dataset's task or mixture with these options."""
    return task_name(dataset, suffix=suffix, token_format=options.token_format)
