"""Mixes examples: their audio is summed and their targets are merged."""

import tensorflow as tf

from mt3_events.base.errors import check_count
from mt3_events.event_codec import Codec
from mt3_events.preprocessors import graph
from mt3_events.preprocessors.merging import merge_targets_fn

_SHUFFLE_BUFFER = 256
_KEPT_FEATURES = {"inputs", "targets", "in_training"}


def mix_examples_fn(
    codec: Codec, max_examples_per_mix: int, trim_overlaps: bool = True
) -> graph.Preprocessor:
    """Makes a preprocessor that mixes examples, as if their music were played at once.

    `inputs` holds audio, as [frames, samples]. A mix has the sum, divided by its peak. `targets`
    holds run-length encoded event ids that still have their redundant state changes. A mix has them
    merged in time order. Other features are dropped, except `in_training`.

    Each example goes into exactly one mix, and seqio's seed fixes which.

    Args:
        codec: Numbers the events. From `build_codec`.
        max_examples_per_mix: A mix has from 1 to this many examples, with equal chance.
        trim_overlaps: Whether a note ends where another example starts one of its pitch and
            program. Turn it off for targets without offsets.

    Returns:
        A function from dataset to dataset.

    Raises:
        InputError: `max_examples_per_mix` is not a positive integer.
    """
    check_count("max_examples_per_mix", max_examples_per_mix)

    def mix_examples(dataset: tf.data.Dataset) -> tf.data.Dataset:
        shuffle_seed, size_seed = tf.unstack(_draw_seeds())
        keys = dataset.element_spec.keys() & _KEPT_FEATURES
        dataset = dataset.map(lambda example: {key: example[key] for key in keys})
        dataset = dataset.shuffle(_SHUFFLE_BUFFER, seed=shuffle_seed)
        dataset = _batches_of_random_size(dataset, max_examples_per_mix, size_seed)
        dataset = _sum_audio(dataset)
        return merge_targets_fn(codec, trim_overlaps=trim_overlaps)(dataset)

    return mix_examples


def _draw_seeds() -> tf.Tensor:
    """Returns two seeds that follow from seqio's, which it gives only to mapped functions."""
    draw = graph.preprocessor(lambda _, seed: {"seed": tf.stack(seed)}, num_seeds=1)
    return draw(tf.data.Dataset.range(1)).get_single_element()["seed"]


def _batches_of_random_size(
    dataset: tf.data.Dataset, max_size: int, seed: tf.Tensor
) -> tf.data.Dataset:
    """Cuts a dataset into padded batches of 1 to `max_size` examples.

    A drawn size n labels the next n examples, so grouping by label fills exactly one batch.
    """

    def labels_of_one_batch(random_number: tf.Tensor) -> tf.data.Dataset:
        size = random_number % max_size + 1
        return tf.data.Dataset.from_tensors(size).repeat(size)

    labels = tf.data.Dataset.random(seed).flat_map(labels_of_one_batch)
    labelled_batches = tf.data.Dataset.zip(labels, dataset).group_by_window(
        key_func=lambda size, _: size,
        reduce_func=lambda size, examples: examples.padded_batch(size),
        window_size_func=lambda size: size,
    )
    return labelled_batches.map(lambda _, batch: batch)


@graph.preprocessor
def _sum_audio(batch: graph.Example) -> graph.Example:
    """Sums the audio of a batch, and divides it by its peak."""
    samples = tf.reduce_sum(batch["inputs"], axis=0)
    peak = tf.reduce_max(tf.abs(samples))
    mix = batch | {"inputs": tf.math.divide_no_nan(samples, peak)}
    if "in_training" in batch:
        mix["in_training"] = batch["in_training"][0]
    return mix
