"""Lays timed events out with one shift for each step, and finds the audio's frames among them."""

import tensorflow as tf

from mt3_events.event_codec import Codec, Event
from mt3_events.preprocessors import graph


def encode_and_index_events_fn(codec: Codec, feature_key: str = "targets") -> graph.Preprocessor:
    """Makes a preprocessor that puts shifts between timed ids, and finds each frame among them.

    The preprocessor reads the time of each id from `event_times` (in any order; equal times keep
    theirs) and the start of each frame from `input_times`, both in seconds. Times that are whole
    steps already may come as `event_steps` and `input_steps` instead. All but `input_times` are
    removed.

    It adds `input_event_start_indices` and `input_event_end_indices`, as int32 [frames]: where the
    ids of each frame start and end. Cutting them along with the audio keeps the two aligned.

    Args:
        codec: Numbers the events, and sets the length of a step.
        feature_key: The feature that holds a vector of event ids. It gets them in time order, as
            int32, with a shift of one step for each step that passes.

    Returns:
        A function from dataset to dataset.
    """
    single_shift = codec.encode_event(Event("shift", 1))
    steps_per_second = codec.steps_per_second

    def encode_and_index(features: graph.Example) -> graph.Example:
        features = dict(features)
        if "event_steps" in features:
            steps = graph.int32(features.pop("event_steps"))
            order = graph.order(steps)
            frame_steps = graph.int32(features.pop("input_steps"))
        else:
            times = tf.cast(features.pop("event_times"), tf.float64)
            steps = graph.int32(tf.math.rint(times * steps_per_second))
            order = graph.order(times)
            frame_steps = _floor_steps(features["input_times"], steps_per_second)
        steps = tf.maximum(tf.gather(steps, order), 0)
        ids = tf.gather(graph.int32(features[feature_key]), order)

        # An id stands behind one shift for each of its steps, and behind the ids before it.
        num_ids = tf.size(ids)
        length = num_ids + tf.maximum(tf.reduce_max(steps), frame_steps[-1] + 1)
        places = tf.expand_dims(steps + tf.range(num_ids), 1)
        tokens = single_shift + tf.scatter_nd(places, ids - single_shift, [length])
        start_indices = frame_steps + graph.count_below(steps, frame_steps)
        return features | {
            feature_key: tokens,
            "input_event_start_indices": start_indices,
            "input_event_end_indices": tf.concat([start_indices[1:], [length]], 0),
        }

    return graph.preprocessor(encode_and_index)


def _floor_steps(times: tf.Tensor, steps_per_second: float) -> tf.Tensor:
    """Returns the step in which each time lies.

    The nearest step is compared with the time in the time's own precision, so that a float32 time
    on the grid is not taken for one just before it.
    """
    nearest = tf.math.rint(tf.cast(times, tf.float64) * steps_per_second)
    is_too_late = tf.cast(nearest / steps_per_second, times.dtype) > times
    return graph.int32(tf.where(is_too_late, nearest - 1, nearest))


@graph.preprocessor
def extract_target_sequence_with_indices(
    features: graph.Example, state_events_end_token: int | None = None
) -> graph.Example:
    """Cuts `targets` down to the events of the frames that an example still holds.

    This is a preprocessor: call it with a dataset, and it is applied to each example.

    Args:
        features: An example with `targets`, and with `input_event_start_indices` and
            `input_event_end_indices` for each of its frames.
        state_events_end_token: The id that closes the state, such as that of `tie`. If given, the
            first frame's state goes in front, up to and including this id. The example then needs
            `state_events` and `input_state_event_indices` too.

    Returns:
        The example with the shorter `targets`.
    """
    first = features["input_event_start_indices"][0]
    stop = features["input_event_end_indices"][-1]
    targets = features["targets"][first:stop]
    if state_events_end_token is not None:
        state_start = features["input_state_event_indices"][0]
        states = features["state_events"][state_start:]
        state_length = graph.where(states == state_events_end_token)[0] + 1
        targets = tf.concat([states[:state_length], targets], 0)
    return features | {"targets": targets}
