"""Mixes examples: their audio is summed and their targets are merged."""

import tensorflow as tf

from mt3_events.base.errors import check_count
from mt3_events.event_codec import Codec
from mt3_events.preprocessors import graph
from mt3_events.preprocessors.merging import merge_targets_fn

_SHUFFLE_BUFFER = 256


def mix_examples_fn(
    codec: Codec, max_examples_per_mix: int, trim_overlaps: bool = True
) -> graph.Preprocessor:
    """Returns a preprocessor that mixes 1 to `max_examples_per_mix` examples, with equal chance.

    `inputs` holds frames of audio, and its sum is divided by its peak. `targets` is run-length
    encoded and still has its redundant state changes. Other features are dropped, except
    `in_training`. Each example goes into one mix, and seqio's seed fixes the choice.

    Args:
        codec: From `build_codec`.
        max_examples_per_mix: The largest mix.
        trim_overlaps: As in `merge_targets_fn`. Turn it off for targets without offsets.
    """
    check_count("max_examples_per_mix", max_examples_per_mix)

    def mix_examples(dataset: tf.data.Dataset) -> tf.data.Dataset:
        shuffle_seed, size_seed = tf.unstack(_draw_seeds())
        keys = dataset.element_spec.keys() & {"inputs", "targets", "in_training"}
        dataset = dataset.map(lambda example: {key: example[key] for key in keys})
        dataset = dataset.shuffle(_SHUFFLE_BUFFER, seed=shuffle_seed)
        # A size n is repeated n times, so the examples that it labels fill exactly one batch.
        sizes = tf.data.Dataset.random(size_seed).flat_map(
            lambda draw: _repeat_itself(draw % max_examples_per_mix + 1)
        )
        dataset = tf.data.Dataset.zip(sizes, dataset).group_by_window(
            key_func=lambda size, _: size,
            reduce_func=lambda size, group: group.padded_batch(size),
            window_size_func=lambda size: size,
        )
        dataset = _sum_audio(dataset.map(lambda _, batch: batch))
        return merge_targets_fn(codec, trim_overlaps=trim_overlaps)(dataset)

    return mix_examples


def _repeat_itself(size: tf.Tensor) -> tf.data.Dataset:
    return tf.data.Dataset.from_tensors(size).repeat(size)


def _draw_seeds() -> tf.Tensor:
    """Returns two seeds that follow from seqio's, which it gives only to mapped functions."""
    draw = graph.preprocessor(lambda _, seed: {"seed": tf.stack(seed)}, num_seeds=1)
    return draw(tf.data.Dataset.range(1)).get_single_element()["seed"]


@graph.preprocessor
def _sum_audio(features: graph.Example) -> graph.Example:
    samples = tf.reduce_sum(features["inputs"], axis=0)
    if "in_training" in features:
        features = features | {"in_training": features["in_training"][0]}
    return features | {"inputs": tf.math.divide_no_nan(samples, tf.reduce_max(tf.abs(samples)))}
