"""The seqio Task of transcription, whose example `i` depends only on `i` and the seed."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import seqio
import tensorflow as tf

from mt3_events.base.errors import InputError
from mt3_events.event_codec import Codec
from mt3_events.pipeline.index_seeds import seeds_by_index
from mt3_events.pipeline.index_source import IndexSource, settled_seed
from mt3_events.sampling.stream.stream import Lengths
from mt3_events.sampling.stream.task_streams import TaskStreams

_SEQIO_SEEDS = 2**31


class TranscriptionTask(seqio.Task):
    """A task of log-mel frames and event tokens.

    seqio's Task repeats and shuffles what its source gives. Here the source does both, since a new
    epoch has new windows and an example must keep its place.

    Attributes:
        options: What it was made with.
    """

    def __init__(self, *args: Any, streams: TaskStreams, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.options = streams.options
        self._streams = streams

    @property
    def splits(self) -> Sequence[str]:
        """The splits that the dataset has pieces for, which may be none."""
        return self.source.splits  # seqio raises where there are none, which would stop a mixture.

    @property
    def codec(self) -> Codec:
        """The codec that numbers the events of the targets."""
        return self.options.token_format.codec

    @property
    def num_too_long(self) -> int:
        """How many too long targets this process has skipped or, in evaluation, cut."""
        return self._streams.too_long.total

    def has_requests(self, split: str, sequence_length: Mapping[str, int] | None) -> bool:
        """Returns whether any targets of a split may ask for some instruments."""
        return self._streams.latest(split, Lengths.of(sequence_length)).has_requests

    def leave_out(self, pieces: Iterable[str]) -> None:
        """Has the scores leave out these pieces, and no others."""
        self._streams.left_out.clear()
        self._streams.left_out.update(pieces)

    def get_dataset(
        self,
        sequence_length: Mapping[str, int] | None = None,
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
        """Runs the source and the preprocessors. Training windows are always shuffled, by the seed.

        The arguments are seqio's, and `first_example`: the index at which the stream starts. From
        there, host `h` of `n` gets the training examples `h`, `h + n` and so on. In evaluation the
        hosts share out whole pieces.

        Raises:
            InputError: The split or the length of the inputs is missing, or a cache is asked for.
        """
        if use_cached:
            raise InputError(
                f"{self.name} has no seqio cache, since every epoch has new windows. "
                "Pass use_cached=False"
            )
        seed = settled_seed(seed, shard_info)
        indices = self.source.get_dataset(
            split,
            shuffle,
            seed,
            shard_info,
            sequence_length=sequence_length,
            num_epochs=num_epochs,
            first_example=first_example,
        )
        source = seqio.FunctionDataSource(lambda split, shuffle_files, seed=None: indices, [split])
        steps = seqio.Task(self.name, source, self.output_features, self.preprocessors)
        with seeds_by_index(seed):
            examples = steps.get_dataset(
                sequence_length,
                split,
                shuffle=False,
                seed=seed % _SEQIO_SEEDS,
                trim_output_features=trim_output_features,
                try_in_mem_cache=False,
            )
        return with_fused_steps(examples)

    def replace(self, **kwargs: Any) -> seqio.Task:
        """Returns a copy with other constructor arguments. With another source it is plain."""
        task = super().replace(**kwargs)
        if not isinstance(task.source, IndexSource):
            return task
        return TranscriptionTask(**constructor_arguments(task), streams=self._streams)


def with_fused_steps(dataset: tf.data.Dataset) -> tf.data.Dataset:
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


def put(provider: seqio.Task | seqio.Mixture) -> None:
    """Registers a task or a mixture, in the place of whatever has its name."""
    seqio.TaskRegistry.remove(provider.name)
    seqio.MixtureRegistry.remove(provider.name)
    registry = seqio.TaskRegistry if isinstance(provider, seqio.Task) else seqio.MixtureRegistry
    registry.add_provider(provider.name, provider)
