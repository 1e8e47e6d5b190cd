"""Gives a step that takes seeds those of the example's index.

seqio deals seeds out by an example's position in one host's dataset. A resumed run, or one with
other hosts, would then give the same example another seed.
"""

import contextlib
import dataclasses
import itertools
from collections.abc import Iterator
from typing import Any

import seqio
import tensorflow as tf

from mt3_events.preprocessors import graph
from mt3_events.sampling import orders

# Keeps these random numbers apart from those of the stream.
_FOR_STEPS = 2


@contextlib.contextmanager
def seeds_by_index(seed: int) -> Iterator[None]:
    """Within this, `seqio.map_over_dataset(num_seeds=...)` follows the feature `index`."""
    # seqio has no public way to choose an example's seed.
    by_position = seqio.utils._GrainRandomMapFn
    step_numbers = itertools.count()

    class ByIndex(by_position):  # type: ignore[misc, valid-type]
        def __call__(self, dataset: tf.data.Dataset, *args: Any, **kwargs: Any) -> tf.data.Dataset:
            if "index" not in dataset.element_spec:
                return super().__call__(dataset, *args, **kwargs)
            step_seed = orders.generator(seed, _FOR_STEPS, next(step_numbers)).randint(2**62)
            step = dataclasses.replace(
                self, map_fn=lambda row, **seeds: self.map_fn(row, *args, **seeds, **kwargs)
            )

            def with_seed(example: graph.Example) -> Any:
                key = tf.stack([tf.constant(step_seed), example["index"]])
                own_seed = tf.random.stateless_uniform([2], key, None, None, tf.int64)
                return step.random_map(example, own_seed)

            return dataset.map(with_seed, num_parallel_calls=self.num_parallel_calls)

    seqio.utils._GrainRandomMapFn = ByIndex
    try:
        yield
    finally:
        seqio.utils._GrainRandomMapFn = by_position
