"""What happens to targets that are too long, which seqio would cut without a word."""

import functools
from collections.abc import Mapping

import tensorflow as tf

from mt3_events.preprocessors import graph


class LengthGuard:
    """A preprocessor that refuses, skips or passes targets that, with their EOS, do not fit.

    Args:
        task: The name to use in messages.
        action: `refuse` raises an error. `skip` drops the example and `pass` keeps it. Both count
            it, and warn on the 1st, 2nd, 4th time and so on.
    """

    def __init__(self, task: str, action: str) -> None:
        self._task, self._action = task, action

    @functools.cached_property
    def _counter(self) -> tf.Variable:
        # Made on first use, so that registering a task does not start TensorFlow's runtime.
        with tf.init_scope(), tf.device("CPU"):
            return tf.Variable(0, dtype=tf.int64, trainable=False)

    @property
    def count(self) -> int:
        return int(self._counter.numpy())

    def __call__(
        self, dataset: tf.data.Dataset, sequence_length: Mapping[str, int]
    ) -> tf.data.Dataset:
        if (limit := sequence_length.get("targets")) is None:
            return dataset
        problem = f"{self._task}: targets are longer than {limit} tokens."
        counter = None if self._action == "refuse" else self._counter

        def refuse(example: graph.Example) -> graph.Example:
            size = tf.size(example["targets"])
            remedy = "Raise that length, or register the task with skip_too_long=True. Needed:"
            targets = graph.checked(example["targets"], size <= limit, problem, remedy, size)
            return example | {"targets": targets}

        def count() -> tf.Tensor:
            total = counter.assign_add(1)  # type: ignore[union-attr]
            fate = "Skipped" if self._action == "skip" else "Kept, with the targets cut to fit,"
            tf.cond(
                tf.bitwise.bitwise_and(total, total - 1) == 0,
                lambda: tf.print("Warning:", problem, fate, "so far:", total),
                tf.no_op,
            )
            return tf.constant(self._action == "pass")

        def stays(example: graph.Example) -> tf.Tensor:
            return tf.cond(tf.size(example["targets"]) <= limit, lambda: tf.constant(True), count)

        if counter is None:
            return graph.preprocessor(refuse)(dataset)
        # The count is no part of the stream, so it need not stop an iterator from being saved.
        options = tf.data.Options()
        options.experimental_external_state_policy = tf.data.experimental.ExternalStatePolicy.IGNORE
        return dataset.filter(tf.autograph.experimental.do_not_convert(stays)).with_options(options)
