"""The seqio Tasks over a built dataset."""

from collections.abc import Sequence
from typing import Any

import seqio
import tensorflow as tf

from mt3_events.event_codec import Codec
from mt3_events.pipeline.corpus_source import CorpusSource
from mt3_events.pipeline.windowing import Lengths, Windows
from mt3_events.sampling.stream.task_options import TaskOptions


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
        return _with_fused_steps(super().get_dataset(sequence_length, split, *args, **kwargs))

    def replace(self, **kwargs: Any) -> "CorpusTask":
        """Returns a copy with other constructor arguments. seqio's own is a plain `seqio.Task`."""
        return CorpusTask(**constructor_arguments(super().replace(**kwargs)))


class TranscriptionTask(CorpusTask):
    """A task of log-mel frames and event tokens.

    Its source gives the stored records, and its first steps make windows of those. As long as both
    are its own, `get_dataset` takes the windows from the stream by index instead, and runs only the
    later steps.

    Attributes:
        options: What it was made with.
        is_endless: Whether its `train` has no end, whatever the number of epochs.
    """

    def __init__(
        self, *args: Any, options: TaskOptions, is_endless: bool = False, **kwargs: Any
    ) -> None:
        super().__init__(*args, **kwargs)
        self.options = options
        self.is_endless = is_endless
        self._own_opening = self._opening()

    @property
    def reads_by_index(self) -> bool:
        """Whether example `i` is a function of `i`, as it is unless its opening was replaced."""
        return bool(self._own_opening) and self._opening() == self._own_opening

    def get_dataset(
        self,
        sequence_length: Lengths = None,
        split: str = "train",
        use_cached: bool = False,
        shuffle: bool = True,
        shuffle_buffer_size: int | None = None,
        seed: int | None = None,
        shard_info: seqio.ShardInfo | None = None,
        num_epochs: int | None = 1,
        trim_output_features: bool = True,
        try_in_mem_cache: bool = False,
        first_example: int = 0,
    ) -> tf.data.Dataset:
        """Returns a split's examples. Training windows are always shuffled, by the seed.

        The arguments are seqio's, and `first_example`: the index at which the stream starts. From
        there, host `h` of `n` gets the training examples `h`, `h + n` and so on.
        """
        if self.is_endless and split == "train":
            num_epochs = None
        if not self.reads_by_index:
            rest = (
                shuffle,
                shuffle_buffer_size,
                seed,
                shard_info,
                num_epochs,
                trim_output_features,
            )
            return (
                super().get_dataset(sequence_length, split, use_cached, *rest).skip(first_example)
            )

        if isinstance(self.source, CorpusSource):
            self.source.stored_split(split)  # Raises, with a remedy, if the split is missing.
            if use_cached:
                # The cache holds the same records. Opening it raises if it is missing or stale.
                super().get_dataset(sequence_length, split, use_cached=True)
        _, *opening_steps = self._own_opening
        examples = opening_steps[-1].by_index(
            sequence_length, split, shuffle, seed, shard_info, num_epochs, first_example
        )
        later_steps = seqio.Task(
            self.name,
            seqio.FunctionDataSource(lambda split, shuffle_files, seed=None: examples, [split]),
            self.output_features,
            self.preprocessors[len(opening_steps) :],
        )
        dataset = later_steps.get_dataset(
            sequence_length,
            split,
            shuffle=False,
            seed=seed,
            trim_output_features=trim_output_features,
            try_in_mem_cache=False,
        )
        return _with_fused_steps(dataset)

    @property
    def codec(self) -> Codec:
        """The codec that numbers the events of the targets."""
        return self.options.token_format.codec

    @property
    def num_too_long(self) -> int:
        """How many too long targets this process has skipped or, in evaluation, cut."""
        return sum(s.too_long.total for s in self.preprocessors if isinstance(s, Windows))

    def replace(self, **kwargs: Any) -> "TranscriptionTask":
        """Returns a copy with other constructor arguments, and the same `options`."""
        arguments = constructor_arguments(super().replace(**kwargs))
        copy = TranscriptionTask(**arguments, options=self.options, is_endless=self.is_endless)
        copy._own_opening = self._own_opening
        return copy

    def _opening(self) -> list[Any]:
        """Returns the source, and the steps up to that which makes the windows, if there is one."""
        for number, step in enumerate(self.preprocessors):
            if isinstance(step, Windows):
                return [self.source, *self.preprocessors[: number + 1]]
        return []


def _with_fused_steps(dataset: tf.data.Dataset) -> tf.data.Dataset:
    """Handing an example from one step's threads to the next's costs more than most steps do."""
    options = tf.data.Options()
    options.experimental_optimization.map_fusion = True
    return dataset.with_options(options)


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
