"""Refuses, skips or counts targets that are too long, which seqio would cut without a word."""

import functools
from collections.abc import Mapping
from typing import Literal

import tensorflow as tf

from mt3_events.preprocessors import graph

LengthAction = Literal["refuse", "skip", "pass"]


class LengthGuard:
    """A preprocessor that deals with targets that, with their EOS, do not fit.

    Args:
        task: The name to use in messages.
        action: `refuse` raises an error. `skip` drops the example and `pass` keeps it. Both count
            it, and warn on the 1st, 2nd, 4th time and so on.
    """

    def __init__(self, task: str, action: LengthAction) -> None:
        self._task = task
        self._action = action

    @property
    def count(self) -> int:
        """How many too long targets have been skipped or passed in this process."""
        return int(self._counter.numpy())

    def __call__(
        self, dataset: tf.data.Dataset, sequence_length: Mapping[str, int]
    ) -> tf.data.Dataset:
        """Guards the examples. Where the targets are given no length, none is too long."""
        limit = sequence_length.get("targets")
        if limit is None:
            return dataset
        problem = f"{self._task}: targets are longer than {limit} tokens."
        if self._action == "refuse":
            return _refuse_too_long(dataset, limit, problem)
        return self._count_too_long(dataset, limit, problem)

    @functools.cached_property
    def _counter(self) -> tf.Variable:
        # Made on first use, so that registering a task does not start TensorFlow's runtime.
        with tf.init_scope(), tf.device("CPU"):
            return tf.Variable(0, dtype=tf.int64, trainable=False)

    def _count_too_long(
        self, dataset: tf.data.Dataset, limit: int, problem: str
    ) -> tf.data.Dataset:
        """Counts the examples that are too long, warns of them, and skips or passes them."""
        counter = self._counter
        keeps_too_long = self._action == "pass"
        fate = "Kept, with the targets cut to fit," if keeps_too_long else "Skipped"

        def count_and_decide() -> tf.Tensor:
            total = counter.assign_add(1)
            is_power_of_two = tf.bitwise.bitwise_and(total, total - 1) == 0
            # Logging would put Python into the graph, which could then not be saved or sent away.
            tf.cond(
                is_power_of_two,
                lambda: tf.print("Warning:", problem, fate, "so far:", total),
                tf.no_op,
            )
            return tf.constant(keeps_too_long)

        def stays(example: graph.Example) -> tf.Tensor:
            fits = tf.size(example["targets"]) <= limit
            return tf.cond(fits, lambda: tf.constant(True), count_and_decide)

        # The count is no part of the stream, so it need not stop an iterator from being saved.
        options = tf.data.Options()
        options.experimental_external_state_policy = tf.data.experimental.ExternalStatePolicy.IGNORE
        return dataset.filter(tf.autograph.experimental.do_not_convert(stays)).with_options(options)


def _refuse_too_long(dataset: tf.data.Dataset, limit: int, problem: str) -> tf.data.Dataset:
    """Makes the stream fail at the first example that is too long."""
    remedy = "Raise that length, or register the task with skip_too_long=True. Needed:"

    def refuse(example: graph.Example) -> graph.Example:
        length = tf.size(example["targets"])
        targets = graph.checked(example["targets"], length <= limit, problem, remedy, length)
        return example | {"targets": targets}

    return graph.preprocessor(refuse)(dataset)
