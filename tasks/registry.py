"""Puts a dataset's tasks and mixtures into seqio's registries."""

import os
from collections.abc import Mapping, Sequence
from typing import Any

import seqio

from mt3_events.audio.levels import InputLevel
from mt3_events.audio.mel_filters import SpectrogramConfig
from mt3_events.audio.rendering.soundfonts import SoundfontsLike
from mt3_events.augmentation.step_lists import AugmentationLike
from mt3_events.notes import groupings
from mt3_events.pipeline.mixtures import TranscriptionMixture
from mt3_events.pipeline.task import put
from mt3_events.sampling.stream.named_tasks import REGISTERED
from mt3_events.sampling.stream.task_options import SPLITS_BY_SUFFIX, TaskOptions
from mt3_events.tasks.transcription import transcription_task
from mt3_events.tokens import event_encodings
from mt3_events.tokens.merges import MergesLike
from mt3_events.tokens.note_codec import ONE_BIN, VocabularyConfig
from mt3_events.tokens.token_format import TokenFormat

# Every dataset gets tasks with these: 127 velocity bins, and 1.
_STANDARD_VOCABULARIES = (VocabularyConfig(), ONE_BIN)


def register(
    name: str,
    data_dir: str | os.PathLike[str] | None = None,
    *,
    grouping: groupings.GroupingLike = TokenFormat.grouping,
    max_examples_per_mix: int | None = None,
    skip_too_long: bool = False,
    vocab_config: VocabularyConfig | None = None,
    raw_frames: bool = False,
    augmentation: AugmentationLike | None = None,
    datasets: Sequence[str] | None = None,
    recipe: Any = None,
    merges: MergesLike | None = TokenFormat.merges,
    token_format: TokenFormat | None = None,
    spectrogram_config: SpectrogramConfig | None = None,
    rate_factors: Mapping[str, float] | None = None,
    eval_examples: int | None = None,
    level: InputLevel = None,
    soundfonts: SoundfontsLike | None = None,
) -> str:
    """Registers the tasks and mixtures of a dataset, replacing any of the same names.

    The tasks are named `{name}_{encoding}[_vb1]_{train|validation|test}`, and the
    mixture that is scored during training ends in `_eval`. No data is read, so the dataset may be
    built later.

    Args:
        name: The name that the dataset is built with.
        data_dir: TFDS's data directory; by default $TFDS_DATA_DIR or ~/tensorflow_datasets.
        grouping: Which programs count as one: `full` (none), `midi_class`, `slakh`, `flat` (all),
            a table or its file.
        max_examples_per_mix: If set, a training example mixes 1 to this many windows.
        skip_too_long: Whether a training example whose targets are too long is counted and drawn
            again, instead of failing.
        vocab_config: A vocabulary to make tasks for, besides those with 127 and 1 velocity bins.
            By default it is that of the merges.
        raw_frames: Leaves the log-mel to the model. A frame is then its 128 samples and a 1.
        augmentation: Random changes to the training windows: the preset `"recording"`, an
            `Augmentation`, or a list of objects such as those of `mt3_events.augmentation`, which
            are applied in turn.
        datasets: Makes `name` a mixture of these, with the suffixes `train` and `eval`. For `mega`
            they are MT3's six by default.
        recipe: Makes `name` a mixture that trains on this view of `sampling.Records`. The view
            then decides `datasets` and `data_dir`.
        merges: Learnt merges or their file, for the tasks of the vocabulary that they are for.
        token_format: `grouping`, `vocab_config` and `merges` as one value. Tasks are made for every
            encoding, whatever the format's own is.
        spectrogram_config: The sample rate, the hop and the number of mel bins; by default MT3's.
        rate_factors: By the name of a mixture's dataset, what its rate is multiplied by.
        eval_examples: Limits each validation and test task to this many segments, which are taken
            from the starts of all its pieces.
        level: What validation and test bring each segment to: `peak` for a peak of 1, or a root
            mean square in decibels. By default it is the level that the augmentation sets, if any.
        soundfonts: SF2 and SF3 files, or folders of them. They render the datasets that have no
            audio, in training with a new sound for each track of each example.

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
    given = TaskOptions.of(**locals())
    for vocabulary in dict.fromkeys([*_STANDARD_VOCABULARIES, given.token_format.vocab_config]):
        for encoding in event_encodings.names():
            _add_tasks(given.with_tokens(encoding, vocabulary))
    REGISTERED.update({each.prefix: each for each in [*given.each_dataset(), given]})
    return name


def _add_tasks(options: TaskOptions) -> None:
    """Registers the tasks and the mixtures of one token format."""
    for dataset in options.each_dataset():
        for suffix in SPLITS_BY_SUFFIX:
            put(transcription_task(dataset.replace(suffix=suffix)))
        put(_eval_mixture(dataset))
    if not options.is_mixture:
        return
    put(_eval_mixture(options))
    if options.recipe is not None or options.mixes_across_datasets:
        put(transcription_task(options))  # Its examples do not fall into a task for each dataset.
    else:
        put(TranscriptionMixture(options, transcription_task))


def _eval_mixture(options: TaskOptions) -> seqio.Mixture:
    """Returns the mixture that is scored during training. It holds no test pieces."""
    tasks = [dataset.replace(suffix="validation").name for dataset in options.each_dataset()]
    return seqio.Mixture(options.replace(suffix="eval").name, tasks, default_rate=1)
