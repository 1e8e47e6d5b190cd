"""Run-length encoding of shifts. A run of shifts gives the time since the segment began."""

import tensorflow as tf

from mt3_events.event_codec import Codec
from mt3_events.preprocessors import graph

_PADDING = 0


def run_length_encode_shifts_fn(codec: Codec, feature_key: str = "targets") -> graph.Preprocessor:
    """Makes a preprocessor that replaces single-step shifts with as few shifts as possible.

    The new shifts give the time since the start of the segment, not since the last event. A time
    over the largest shift takes several tokens. Shifts after the last event are dropped.

    Args:
        codec: Numbers the events.
        feature_key: The feature that holds a vector of event ids, in which each shift counts as
            one step. It becomes int32.

    Returns:
        A function from dataset to dataset.
    """

    def run_length_encode_shifts(features: graph.Example) -> graph.Example:
        tokens = graph.int32(features[feature_key])
        places = graph.where(~codec.is_shift_event_index(tokens))
        # Whatever stands before an event is an earlier event or a shift of one step.
        steps = places - tf.range(tf.size(places))
        return features | {feature_key: write_shifts(tf.gather(tokens, places), steps, codec)}

    return graph.preprocessor(run_length_encode_shifts)


def write_shifts(ids: tf.Tensor, steps: tf.Tensor, codec: Codec) -> tf.Tensor:
    """Returns the ids, with shifts in front of each id whose step differs from the one before.

    The result starts out as largest shifts throughout. Adding a difference then turns one of them
    into each id, and the one before it into the shift for the remaining steps. For an id that needs
    no shift the second difference is 0, so it does not matter where it lands.
    """
    largest = codec.max_shift_steps
    steps_to_write = tf.where(steps != graph.previous(steps, 0), steps, 0)
    num_shifts = (steps_to_write + (largest - 1)) // largest  # Rounded up.
    id_places = tf.cumsum(num_shifts + 1) - 1
    last_shift_places = tf.maximum(id_places - 1, 0)

    places = tf.concat([id_places, last_shift_places], 0)
    differences = tf.concat([ids - largest, steps_to_write - num_shifts * largest], 0)
    length = tf.size(ids) + tf.reduce_sum(num_shifts, keepdims=True)
    return largest + tf.scatter_nd(tf.expand_dims(places, 1), differences, length)


def read_shifts(tracks: tf.Tensor, codec: Codec) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
    """Returns the id, step and track of each token in [tracks, tokens] that is no shift.

    A track ends at its first 0. The shifts just before a token are what the running sum of shifts
    has gained since the token before. They give its step; without any, the last step still holds.
    """
    # The running product is 1 up to the first padding, and 0 from there on.
    tracks = tracks * tf.math.cumprod(graph.int32(tracks != _PADDING), axis=1)
    is_shift = codec.is_shift_event_index(tracks)
    places = tf.where(~is_shift)  # [tokens, 2]: the track and the position of each.
    track = graph.int32(places[:, 0])
    opens_track = track != graph.previous(track, -1)

    shift_sum = tf.gather_nd(tf.cumsum(tf.where(is_shift, tracks, 0), axis=1), places)
    shifts_before = shift_sum - tf.where(opens_track, 0, graph.previous(shift_sum, 0))
    steps = graph.latest(shifts_before, opens_track | (shifts_before > 0), default=0)
    return tf.gather_nd(tracks, places), steps, track
