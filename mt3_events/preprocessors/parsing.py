"""Parses stored records in a graph."""

import tensorflow as tf

from mt3_events.stored import records


def parse(serialized: tf.Tensor) -> dict[str, tf.Tensor]:
    """Parses a record into scalars. Arrays stay bytes, which seqio's cache stores compactly."""
    features = {}
    for name, field in records.FIELDS.items():
        is_bytes = field.dtype is str or field.row_size is not None
        features[name] = tf.io.FixedLenFeature(
            [], tf.string if is_bytes else tf.as_dtype(field.dtype)
        )
    return tf.io.parse_single_example(serialized, features)
