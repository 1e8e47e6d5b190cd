"""The training mixture of several datasets, which reads them as one stream."""

from collections.abc import Callable, Mapping, Sequence

import seqio
import tensorflow as tf

from mt3_events.pipeline.task import TranscriptionTask
from mt3_events.sampling.stream.opened_splits import open_splits
from mt3_events.sampling.stream.task_options import TaskOptions


class TranscriptionMixture(seqio.Mixture):
    """A mixture whose example `i` is a function of `i`. seqio's own would draw a task at random.

    Its `tasks` are not the datasets' registered ones, since what leaks from a dataset depends on
    the others in the mixture.

    Attributes:
        options: What it was made with.
        pool: The task that draws on all the datasets, at their rates.
    """

    def __init__(
        self, options: TaskOptions, make_task: Callable[[TaskOptions], TranscriptionTask]
    ) -> None:
        tasks = [make_task(options.replace(only=dataset)) for dataset in options.datasets]
        super().__init__(options.name, tasks, default_rate=_rate)
        self.options = options
        self.pool = make_task(options)

    def get_dataset(
        self,
        sequence_length: Mapping[str, int] | None = None,
        split: str = "train",
        use_cached: bool = False,
        shuffle: bool = True,
        seed: int | None = None,
        shard_info: seqio.ShardInfo | None = None,
        num_epochs: int | None = None,
        copy_pretokenized: bool = False,
        compute_stats_empirically: bool = False,
        log_mixing_proportions: bool = True,
        passthrough_features: Sequence[str] | None = None,
        trim_output_features: bool = True,
        try_in_mem_cache: bool = False,
        first_example: int = 0,
    ) -> tf.data.Dataset:
        """Returns the stream. The arguments are seqio's, and the index at which it starts."""
        examples = self.pool.get_dataset(
            sequence_length,
            split,
            use_cached,
            seed=seed,
            shard_info=shard_info,
            num_epochs=num_epochs,
            trim_output_features=trim_output_features,
            first_example=first_example,
        )
        keys = {*self.output_features, *(passthrough_features or ())} & set(examples.element_spec)
        if self.pool.has_requests(split, sequence_length):
            keys.add("request")  # The feature converter gives it no weight.
        return examples.map(lambda example: {key: example[key] for key in keys})


def _rate(task: TranscriptionTask) -> float:
    """Returns a dataset's weight, which is 0 if nothing of it is left to train on."""
    return sum(opened.rate for opened in open_splits(task.options, "train"))
