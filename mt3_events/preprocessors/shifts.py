"""Run-length encoding of shifts. A run of shifts gives the time since the segment began."""

import tensorflow as tf

from mt3_events.event_codec import Codec
from mt3_events.preprocessors import graph


def run_length_encode_shifts_fn(codec: Codec, feature_key: str = "targets") -> graph.Preprocessor:
    """Returns a preprocessor that joins single-step shifts, and drops those at the end."""

    def run_length_encode_shifts(features: graph.Example) -> graph.Example:
        tokens = graph.int32(features[feature_key])
        places = graph.where(~codec.is_shift_event_index(tokens))
        steps = places - tf.range(tf.size(places))
        return features | {feature_key: write_shifts(tf.gather(tokens, places), steps, codec)}

    return graph.preprocessor(run_length_encode_shifts)


def write_shifts(ids: tf.Tensor, steps: tf.Tensor, codec: Codec) -> tf.Tensor:
    """Writes the step in front of each id whose step is new.

    The result starts as largest shifts throughout. Each id, and the remainder before it, is then
    added in at its place; an id that needs no shift adds nothing for the remainder.
    """
    largest = codec.max_shift_steps
    shift = steps * graph.int32(steps != graph.previous(steps, 0))
    counts = (shift + (largest - 1)) // largest
    ends = tf.cumsum(counts + 1)
    places = tf.concat([ends - 1, tf.maximum(ends - 2, 0)], 0)
    changes = tf.concat([ids - largest, shift - counts * largest], 0)
    length = tf.size(ids) + tf.reduce_sum(counts, keepdims=True)
    return largest + tf.scatter_nd(tf.expand_dims(places, 1), changes, length)


def read_shifts(tracks: tf.Tensor, codec: Codec) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
    """Returns the id, step and row of each event in [tracks, tokens]. A 0 ends a row."""
    tracks = tracks * tf.math.cumprod(graph.int32(tracks != 0), axis=1)
    is_shift = codec.is_shift_event_index(tracks)
    places = tf.where(~is_shift)
    row = graph.int32(places[:, 0])
    total = tf.gather_nd(tf.cumsum(tracks * graph.int32(is_shift), axis=1), places)
    opens_row = row != graph.previous(row, -1)
    shift = total - graph.previous(total, 0) * graph.int32(~opens_row)
    return tf.gather_nd(tracks, places), graph.latest(shift, opens_row | (shift > 0), 0), row
