"""The seqio Tasks over a built dataset, and their options."""

import dataclasses
from collections.abc import Sequence
from typing import Any

import seqio
import tensorflow as tf

from mt3_events.augmentation.changes import Augmentation
from mt3_events.base.errors import InputError, check_count
from mt3_events.event_codec import Codec
from mt3_events.pipeline.corpus_source import CorpusSource
from mt3_events.preprocessors.length_guard import LengthGuard
from mt3_events.tokens.merges import EventMerges
from mt3_events.tokens.note_codec import VocabularyConfig
from mt3_events.tokens.token_format import TokenFormat


@dataclasses.dataclass(frozen=True)
class TaskOptions:
    """What a transcription task is made with.

    Attributes:
        token_format: Which tokens the notes become.
        max_examples_per_mix: If set, a training example mixes 1 to this many windows.
        skip_too_long: Whether training skips and counts too long targets, instead of failing.
        raw_frames: Whether the inputs are frames of samples, and the log-mel is left to the model.
        augmentation: Random changes to the training windows.
    """

    token_format: TokenFormat
    max_examples_per_mix: int | None = None
    skip_too_long: bool = False
    raw_frames: bool = False
    augmentation: Augmentation = dataclasses.field(default_factory=Augmentation)

    def __post_init__(self) -> None:
        """Refuses options that do not go together."""
        if self.max_examples_per_mix is not None:
            check_count("max_examples_per_mix", self.max_examples_per_mix)
        elif self.augmentation.across_datasets:
            raise InputError("across_datasets needs max_examples_per_mix")

    @property
    def encoding(self) -> str:
        """The token format's encoding."""
        return self.token_format.encoding

    @property
    def vocab_config(self) -> VocabularyConfig:
        """The token format's time grid and velocity bins."""
        return self.token_format.vocab_config

    @property
    def grouping(self) -> str | tuple[int, ...]:
        """The token format's grouping of programs."""
        return self.token_format.grouping

    @property
    def merges(self) -> EventMerges | None:
        """The token format's learnt merges."""
        return self.token_format.merges


class CorpusTask(seqio.Task):
    """A task that reads the records of built datasets."""

    @property
    def splits(self) -> Sequence[str]:
        """The splits that the dataset has pieces for, which may be none."""
        # seqio raises where there are none, which would stop mixtures and cache runs.
        return self.source.splits

    def get_dataset(
        self, sequence_length: Any = None, split: str = "train", *args: Any, **kwargs: Any
    ) -> tf.data.Dataset:
        """Returns a split's examples as seqio's Task does, but never holds them all in memory."""
        if isinstance(self.source, CorpusSource):
            self.source.stored_split(split)  # Raises, with a remedy, if the split is missing.
        # seqio would keep up to 10,000 records of audio in memory, and repeat their first order.
        kwargs["try_in_mem_cache"] = False
        dataset = super().get_dataset(sequence_length, split, *args, **kwargs)
        # Handing an example from one step's threads to the next's costs more than most steps do.
        data_options = tf.data.Options()
        data_options.experimental_optimization.map_fusion = True
        return dataset.with_options(data_options)

    def replace(self, **kwargs: Any) -> "CorpusTask":
        """Returns a copy with other constructor arguments. seqio's own is a plain `seqio.Task`."""
        return CorpusTask(**constructor_arguments(super().replace(**kwargs)))


class TranscriptionTask(CorpusTask):
    """A task of log-mel frames and event tokens.

    Attributes:
        options: What it was made with.
    """

    def __init__(self, *args: Any, options: TaskOptions, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.options = options

    @property
    def codec(self) -> Codec:
        """The codec that numbers the events of the targets."""
        return self.options.token_format.codec

    @property
    def num_too_long(self) -> int:
        """How many too long targets this process has skipped or, in evaluation, cut."""
        return sum(step.count for step in self.preprocessors if isinstance(step, LengthGuard))

    def replace(self, **kwargs: Any) -> "TranscriptionTask":
        """Returns a copy with other constructor arguments, and the same `options`."""
        arguments = constructor_arguments(super().replace(**kwargs))
        return TranscriptionTask(**arguments, options=self.options)


def constructor_arguments(task: seqio.Task) -> dict[str, Any]:
    """Returns the arguments with which `seqio.Task` would make this task again."""
    # `metric_objs` ends with a wrapper of each metric function, which the constructor adds anew.
    num_given_objects = len(task.metric_objs) - len(task.metric_fns)
    return {
        "name": task.name,
        "source": task.source,
        "output_features": task.output_features,
        "preprocessors": task.preprocessors,
        "postprocess_fn": task.postprocessor,
        "metric_fns": task.metric_fns,
        "metric_objs": task.metric_objs[:num_given_objects],
        "shuffle_buffer_size": task.shuffle_buffer_size,
        "source_info": task.source_info,
    }
