"""Puts one shift a step between timed events, and finds the audio's frames among them."""

import tensorflow as tf

from mt3_events.event_codec import Codec, Event
from mt3_events.preprocessors import graph


def encode_and_index_events_fn(codec: Codec, feature_key: str = "targets") -> graph.Preprocessor:
    """Returns `encode_and_index_events` as a preprocessor, for events that are ids already.

    It takes the ids, a time for each in `event_times` (any order; equal times keep theirs) and the
    start of each frame in `input_times`, in seconds. Times that are whole steps already may come as
    `event_steps` and `input_steps` instead. It gives the ids with shifts, and for each frame
    `input_event_start_indices` and `input_event_end_indices`.
    """
    shift = codec.encode_event(Event("shift", 1))
    rate = codec.steps_per_second

    def encode_and_index(features: graph.Example) -> graph.Example:
        features = dict(features)
        if "event_steps" in features:
            steps = times = graph.int32(features.pop("event_steps"))
            frame_steps = graph.int32(features.pop("input_steps"))
        else:
            times = tf.cast(features.pop("event_times"), tf.float64)
            steps = graph.int32(tf.math.rint(times * rate))
            frame_steps = _floor_steps(features["input_times"], rate)
        order = graph.order(times)
        steps = tf.maximum(tf.gather(steps, order), 0)
        ids = tf.gather(graph.int32(features[feature_key]), order)

        # An id stands behind one shift for each of its steps, and behind the ids before it.
        length = tf.size(ids) + tf.maximum(tf.reduce_max(steps), frame_steps[-1] + 1)
        places = tf.expand_dims(steps + tf.range(tf.size(ids)), 1)
        starts = frame_steps + graph.count_below(steps, frame_steps)
        return features | {
            feature_key: shift + tf.scatter_nd(places, ids - shift, [length]),
            "input_event_start_indices": starts,
            "input_event_end_indices": tf.concat([starts[1:], [length]], 0),
        }

    return graph.preprocessor(encode_and_index)


def _floor_steps(times: tf.Tensor, rate: float) -> tf.Tensor:
    """Rounds down, comparing in the times' own precision so that a time on the grid stays on it."""
    nearest = tf.math.rint(tf.cast(times, tf.float64) * rate)
    return graph.int32(nearest) - graph.int32(tf.cast(nearest / rate, times.dtype) > times)


@graph.preprocessor
def extract_target_sequence_with_indices(
    features: graph.Example, state_events_end_token: int | None = None
) -> graph.Example:
    """Cuts `targets` to the frames that the `input_event_*_indices` still cover.

    With `state_events_end_token`, the first frame's part of `state_events` goes in front, up to and
    including that token.
    """
    first, stop = features["input_event_start_indices"][0], features["input_event_end_indices"][-1]
    targets = features["targets"][first:stop]
    if state_events_end_token is not None:
        state = features["state_events"][features["input_state_event_indices"][0] :]
        end = graph.where(state == state_events_end_token)[0]
        targets = tf.concat([state[: end + 1], targets], 0)
    return features | {"targets": targets}
