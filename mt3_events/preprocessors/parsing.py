"""Parses stored records in a graph."""

import tensorflow as tf

from mt3_events.datasets.record_features import features


def parse(serialized: tf.Tensor) -> dict[str, tf.Tensor]:
    """Parses a record into scalars. Arrays stay bytes, which seqio's cache stores compactly."""
    infos = features().get_serialized_info()
    spec = {key: tf.io.FixedLenFeature([], info.tf_dtype) for key, info in infos.items()}
    return tf.io.parse_single_example(serialized, spec)
