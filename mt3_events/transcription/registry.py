"""Puts a dataset's tasks and mixtures into seqio's registries."""

import itertools
import os

import seqio

from mt3_events.corpora.options import check_name
from mt3_events.note_codec import VocabularyConfig
from mt3_events.notes.encodings import ENCODINGS
from mt3_events.transcription.names import task_name
from mt3_events.transcription.source import CorpusSource
from mt3_events.transcription.task import TaskOptions, make_task

VOCABULARIES = (VocabularyConfig(), VocabularyConfig(num_velocity_bins=1))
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
    grouping: str = "full",
    max_examples_per_mix: int | None = None,
    skip_too_long: bool = False,
    vocab_config: VocabularyConfig | None = None,
    raw_frames: bool = False,
) -> str:
    """Registers the tasks and mixtures of a dataset, replacing any of the same names.

    Reads no data, so the dataset may be built later. Returns `name`, so that gin can pass it on.

    Args:
        name: The name that the dataset is built with.
        data_dir: TFDS's data directory; by default $TFDS_DATA_DIR or ~/tensorflow_datasets.
        grouping: The programs in targets: `full`, `midi_class` or `flat`.
        max_examples_per_mix: If set, a training example mixes 1 to this many windows.
        skip_too_long: Whether training skips and counts too long targets, instead of failing.
        vocab_config: A vocabulary to make tasks for, besides those with 127 and 1 velocity bins.
        raw_frames: Leaves the log-mel to the model. A frame is then its 128 samples and a 1.
    """
    check_name(name)
    vocabularies = dict.fromkeys([*VOCABULARIES, vocab_config or VOCABULARIES[0]])
    for encoding, vocabulary in itertools.product(ENCODINGS, vocabularies):
        options = TaskOptions(
            encoding, vocabulary, grouping, max_examples_per_mix, skip_too_long, raw_frames
        )
        names = {suffix: task_name(name, encoding, vocabulary, suffix) for suffix in _SPLITS}
        for suffix, splits in _SPLITS.items():
            training = suffix == "train"
            source = CorpusSource(name, data_dir, splits, whole_pieces=not training)
            task = make_task(names[suffix], source, options, training)
            seqio.TaskRegistry.remove(task.name)
            seqio.TaskRegistry.add_provider(task.name, task)
        mixture = task_name(name, encoding, vocabulary, "eval")
        seqio.MixtureRegistry.remove(mixture)
        seqio.MixtureRegistry.add(mixture, [names["validation"]], default_rate=1)
    return name
