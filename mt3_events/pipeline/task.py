"""The seqio Tasks over a built dataset, and their options."""

import dataclasses
from collections.abc import Sequence
from typing import Any

import seqio
import tensorflow as tf

from mt3_events.augmentation.changes import Augmentation
from mt3_events.base.errors import InputError, check_count
from mt3_events.bpe import EventMerges
from mt3_events.event_codec import Codec
from mt3_events.notes import groupings
from mt3_events.pipeline.corpus_source import CorpusSource
from mt3_events.preprocessors.length_guard import LengthGuard
from mt3_events.tokens import encodings
from mt3_events.tokens.note_codec import VocabularyConfig, build_codec


@dataclasses.dataclass(frozen=True)
class TaskOptions:
    """See `mt3_events.tasks.register`."""

    encoding: str
    vocab_config: VocabularyConfig
    grouping: groupings.GroupingLike
    max_examples_per_mix: int | None
    skip_too_long: bool
    raw_frames: bool = False
    augmentation: Augmentation = dataclasses.field(default_factory=Augmentation)
    merges: EventMerges | None = None

    def __post_init__(self) -> None:
        encodings.get_encoding(self.encoding)
        object.__setattr__(self, "grouping", groupings.frozen(self.grouping))
        if self.max_examples_per_mix is not None:
            check_count("max_examples_per_mix", self.max_examples_per_mix)
        elif self.augmentation.across_datasets:
            raise InputError("across_datasets needs max_examples_per_mix")


class CorpusTask(seqio.Task):
    """A task whose source is a `CorpusSource`."""

    @property
    def splits(self) -> Sequence[str]:
        # seqio raises where there are none, which would stop mixtures and cache runs.
        return self.source.splits

    def get_dataset(
        self, sequence_length: Any = None, split: str = "train", *args: Any, **kwargs: Any
    ) -> tf.data.Dataset:
        if isinstance(self.source, CorpusSource):
            self.source.stored_split(split)
        # seqio would keep up to 10,000 records of audio in memory, and repeat their first order.
        kwargs["try_in_mem_cache"] = False
        # Handing an example from one step's threads to the next's costs more than most steps do.
        options = tf.data.Options()
        options.experimental_optimization.map_fusion = True
        return super().get_dataset(sequence_length, split, *args, **kwargs).with_options(options)

    def replace(self, **kwargs: Any) -> "CorpusTask":
        task = super().replace(**kwargs)
        task.__class__ = type(self)
        vars(task).update(vars(self) | vars(task))
        return task


class TranscriptionTask(CorpusTask):
    """A task of log-mel frames and event tokens. `options` holds what it was made with."""

    options: TaskOptions

    @property
    def codec(self) -> Codec:
        return build_codec(self.options.vocab_config)

    @property
    def num_too_long(self) -> int:
        """How many too long targets this process has skipped or, in evaluation, cut."""
        return sum(step.count for step in self.preprocessors if isinstance(step, LengthGuard))
