"""Lays timed events out with one shift for each step, and finds the audio's frames among them."""

import tensorflow as tf

from mt3_events.event_codec import Codec, Event
from mt3_events.preprocessors import graph
from mt3_events.preprocessors.shifts import END_OF_TRACK


def encode_and_index_events_fn(codec: Codec, feature_key: str = "targets") -> graph.Preprocessor:
    """Makes a preprocessor that puts shifts between timed ids, and finds each frame among them.

    The preprocessor reads the time of each id from `event_times` (in any order; equal times keep
    theirs) and the start of each frame from `input_times`, both in seconds. Times that are whole
    steps already may come as `event_steps` and `input_steps` instead. All but `input_times` are
    removed.

    It adds `input_event_start_indices` and `input_event_end_indices`, as int32 [frames]: where the
    ids of each frame start and end. Cutting them along with the audio keeps the two aligned.

    In a mix, which has `num_windows` and `event_windows`, the windows' ids follow each other, each
    closed by a 0, and the indices are [frames, windows]. `target_order` then ranks the ids as they
    were given, from 1, so that `merge_targets_fn` can put them back in that order.

    Args:
        codec: Numbers the events, and sets the length of a step.
        feature_key: The feature that holds a vector of event ids. It gets them in time order, as
            int32, with a shift of one step for each step that passes.

    Returns:
        A function from dataset to dataset.
    """
    single_shift = codec.encode_event(Event("shift", 1))
    steps_per_second = codec.steps_per_second

    def encode_and_index_events(features: graph.Example) -> graph.Example:
        features = dict(features)
        if "event_steps" in features:
            times = steps = graph.int32(features.pop("event_steps"))
            frame_steps = graph.int32(features.pop("input_steps"))
        else:
            times = tf.cast(features.pop("event_times"), tf.float64)
            steps = graph.int32(tf.math.rint(times * steps_per_second))
            frame_steps = _floor_steps(features["input_times"], steps_per_second)
        steps = tf.maximum(steps, 0)
        ids = graph.int32(features[feature_key])
        num_shifts = tf.reduce_max(tf.concat([steps, frame_steps + 1], 0), keepdims=True)

        if "num_windows" in features:
            windows = features.pop("event_windows")
            tokens, indices = _lay_out_windows(
                ids, steps, frame_steps, num_shifts, windows, features["num_windows"], single_shift
            )
            return features | indices | {feature_key: tokens}

        order = graph.order(times)
        steps = tf.gather(steps, order)
        length = num_shifts + tf.size(ids)
        tokens = _among_shifts(tf.gather(ids, order), _places(steps), length, single_shift)
        starts = frame_steps + graph.count_below(steps, frame_steps)
        return features | {
            feature_key: tokens,
            "input_event_start_indices": starts,
            "input_event_end_indices": tf.concat([starts[1:], length], 0),
        }

    return graph.preprocessor(encode_and_index_events)


def _places(steps: tf.Tensor) -> tf.Tensor:
    """Returns [ids, 1]: an id stands behind one shift for each step, and the ids before it."""
    return tf.expand_dims(steps + tf.range(tf.size(steps)), 1)


def _among_shifts(
    ids: tf.Tensor, places: tf.Tensor, length: tf.Tensor, single_shift: int
) -> tf.Tensor:
    return single_shift + tf.scatter_nd(places, ids - single_shift, length)


def _lay_out_windows(
    ids: tf.Tensor,
    steps: tf.Tensor,
    frame_steps: tf.Tensor,
    num_shifts: tf.Tensor,
    windows: tf.Tensor,
    num_windows: tf.Tensor,
    single_shift: int,
) -> tuple[tf.Tensor, graph.Example]:
    """Returns the tokens of a mix and their indices.

    The windows are played one after another, so that they are laid out as one piece is. The 0 that
    closes one stands between its last step and the first of the next, which are the same.
    """
    numbers = tf.range(num_windows)
    ranks = tf.concat([tf.range(1, tf.size(ids) + 1), tf.zeros_like(numbers)], 0)
    ids = tf.concat([ids, tf.fill([num_windows], END_OF_TRACK)], 0)
    windows = tf.concat([windows, numbers], 0)
    steps = tf.concat([steps, tf.zeros_like(numbers) + num_shifts], 0)

    # A key is a step of the whole, plus the window's number to keep the windows apart.
    keys = steps + windows * (num_shifts + 1)
    order = graph.order(keys)
    keys = tf.gather(keys, order)
    places = _places(keys - tf.gather(windows, order))
    length = places[-1] + 1

    frame_keys = tf.expand_dims(frame_steps, 1) + numbers * (num_shifts + 1)
    ids_before = graph.count_below(keys, tf.reshape(frame_keys, [-1]))
    starts = frame_keys - numbers + tf.reshape(ids_before, tf.shape(frame_keys))
    stop_steps = (numbers + 1) * num_shifts
    closing_places = stop_steps + graph.count_below(keys, stop_steps + numbers + 1) - 1
    return _among_shifts(tf.gather(ids, order), places, length, single_shift), {
        "input_event_start_indices": starts,
        "input_event_end_indices": tf.concat([starts[1:], tf.expand_dims(closing_places, 0)], 0),
        "target_order": tf.scatter_nd(places, tf.gather(ranks, order), length),
    }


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
            `input_event_end_indices` for each of its frames. In a mix, each window is cut.
        state_events_end_token: The id that closes the state, such as that of `tie`. If given, the
            first frame's state goes in front, up to and including this id. The example then needs
            `state_events` and `input_state_event_indices` too.

    Returns:
        The example with the shorter `targets`.
    """
    first = features["input_event_start_indices"][0]
    stop = features["input_event_end_indices"][-1]
    if "num_windows" in features:
        return _extract_windows(dict(features), first, stop, state_events_end_token)
    targets = features["targets"][first:stop]
    if state_events_end_token is not None:
        state_start = features["input_state_event_indices"][0]
        states = features["state_events"][state_start:]
        last = tf.argmax(states == state_events_end_token, output_type=tf.int32)
        targets = tf.concat([states[: last + 1], targets], 0)
    return features | {"targets": targets}


def _extract_windows(
    features: graph.Example, firsts: tf.Tensor, stops: tf.Tensor, state_end_token: int | None
) -> graph.Example:
    """Takes, for each window of a mix: its state, its ids in a range, and the 0 that closes it."""
    ids = features["targets"]
    ranks = features["target_order"]
    length = tf.zeros_like(firsts) + tf.size(ids)
    ranges = [(firsts, stops), (length - 1, length)]  # The very last id is a 0.
    if state_end_token is not None:
        states = features["state_events"]
        state_firsts = features["input_state_event_indices"][0]
        state_stops = graph.where(states == state_end_token) + 1  # Each window has one state.
        ranges.insert(0, (length + state_firsts, length + state_stops))
        ids = tf.concat([ids, states], 0)
        ranks = tf.concat([ranks, features.pop("state_order")], 0)

    by_window = [tf.reshape(tf.stack(edges, 1), [-1]) for edges in zip(*ranges, strict=True)]
    places = tf.raw_ops.RaggedRange(starts=by_window[0], limits=by_window[1], deltas=1)[1]
    return features | {"targets": tf.gather(ids, places), "target_order": tf.gather(ranks, places)}
