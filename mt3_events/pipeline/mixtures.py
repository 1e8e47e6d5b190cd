"""The training mixture of several datasets, which reads them as one stream."""

import dataclasses
import functools
from collections.abc import Sequence

import seqio
import tensorflow as tf

from mt3_events.pipeline.chain import make_task
from mt3_events.pipeline.windowing import Lengths
from mt3_events.sampling.stream.members import open_members
from mt3_events.sampling.stream.task_options import Datasets, TaskOptions
from mt3_events.tokens.task_names import task_name


class TranscriptionMixture(seqio.Mixture):
    """A mixture whose example `i` is a function of `i`. seqio's own would draw a task at random.

    Its `tasks` are not the datasets' registered ones, since what leaks from a dataset depends on
    the others in the mixture.

    Attributes:
        pool: The task that draws on all the datasets, at their rates.
    """

    def __init__(self, name: str, datasets: Datasets, options: TaskOptions) -> None:
        tasks_and_rates = []
        for dataset in datasets.names:
            member = dataclasses.replace(datasets, only=dataset)
            member_name = task_name(dataset, token_format=options.token_format)
            task = make_task(member_name, member, "train", options)
            tasks_and_rates.append((task, functools.partial(_rate, member)))
        super().__init__(name, tasks_and_rates)
        self.pool = make_task(name, datasets, "train", options, is_pool=True)

    def get_dataset(
        self,
        sequence_length: Lengths = None,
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
        for task in self.tasks:
            if split in task.splits and use_cached:
                task.get_dataset(sequence_length, split, use_cached=True)  # Raises if it is stale.
        examples = self.pool.get_dataset(
            sequence_length,
            split,
            seed=seed,
            shard_info=shard_info,
            num_epochs=num_epochs,
            trim_output_features=trim_output_features,
            first_example=first_example,
        )
        keys = {*self.output_features, *(passthrough_features or ())} & set(examples.element_spec)
        return examples.map(lambda example: {key: example[key] for key in keys})


def _rate(member: Datasets, task: seqio.Task) -> float:
    """Returns a dataset's weight, which is 0 if nothing of it is left to train on."""
    return sum(opened.rate for opened in open_members(member, "train"))
