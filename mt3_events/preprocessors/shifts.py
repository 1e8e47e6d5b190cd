"""Run-length encoding of shifts. A run of shifts gives the time since the segment began."""

import tensorflow as tf

from mt3_events.event_codec import Codec
from mt3_events.preprocessors import graph

# A shift of no steps is never written, so its id can close a track, or a window of a mix.
END_OF_TRACK = 0


def run_length_encode_shifts_fn(codec: Codec, feature_key: str = "targets") -> graph.Preprocessor:
    """Makes a preprocessor that replaces single-step shifts with as few shifts as possible.

    The new shifts give the time since the start of the segment, not since the last event. A time
    over the largest shift takes several tokens. Shifts after the last event are dropped. In a
    mix, which has `num_windows`, time starts again after the 0 that closes each window.

    Args:
        codec: Numbers the events.
        feature_key: The feature that holds a vector of event ids, in which each shift counts as
            one step. It becomes int32.

    Returns:
        A function from dataset to dataset.
    """

    def run_length_encode_shifts(features: graph.Example) -> graph.Example:
        tokens = graph.int32(features[feature_key])
        is_mix = "num_windows" in features
        is_kept = tokens > codec.max_shift_steps
        if is_mix:
            is_kept |= tokens == END_OF_TRACK
        places = graph.where(is_kept)
        ids = tf.gather(tokens, places)
        # Whatever stands before an event is an earlier event or a shift of one step.
        steps = places - tf.range(tf.size(places))
        if is_mix:
            steps -= graph.latest(steps, ids == END_OF_TRACK, default=0)
        return features | {feature_key: write_shifts(ids, steps, codec)}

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
    """Returns the id, step and track of each token that is no shift, in tracks that a 0 closes.

    The shifts just before a token are what the running sum of shifts has gained since the token
    before. They give its step; without any, the last step still holds.
    """
    is_end = tracks == END_OF_TRACK
    is_shift = codec.is_shift_event_index(tracks) & ~is_end
    places = tf.where(~is_shift)
    ids = tf.gather_nd(tracks, places)
    is_end = tf.gather_nd(is_end, places)

    shift_sum = tf.gather_nd(tf.cumsum(tf.where(is_shift, tracks, 0)), places)
    shifts_before = tf.where(is_end, 0, shift_sum - graph.previous(shift_sum, 0))
    steps = graph.latest(shifts_before, is_end | (shifts_before > 0), default=0)
    track = tf.cumsum(graph.int32(is_end))
    events = tf.where(~is_end)
    return tf.gather_nd(ids, events), tf.gather_nd(steps, events), tf.gather_nd(track, events)
