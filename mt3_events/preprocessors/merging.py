"""Merges the run-length encoded targets of several tracks."""

import tensorflow as tf

from mt3_events.event_codec import Codec
from mt3_events.preprocessors import graph, shifts
from mt3_events.preprocessors.collisions import Timed, trim_collisions
from mt3_events.tokens.note_codec import first_id


def merge_run_length_encoded_targets(targets: tf.Tensor, codec: Codec) -> tf.Tensor:
    """Merges [tracks, tokens], padded with 0, into one int32 vector in time order.

    Tie sections become one sorted section. Redundant state changes must still be there, since the
    tracks change each other's state.
    """
    return _merge(targets, codec, trim_overlaps=False)


def merge_targets_fn(
    codec: Codec, feature_key: str = "targets", trim_overlaps: bool = False
) -> graph.Preprocessor:
    """Returns `merge_run_length_encoded_targets` as a preprocessor.

    With `trim_overlaps`, the tracks must hold notes with offsets. A note then ends where another
    track starts one of its pitch and program.
    """

    def merge_targets(features: graph.Example) -> graph.Example:
        return features | {feature_key: _merge(features[feature_key], codec, trim_overlaps)}

    return graph.preprocessor(merge_targets)


def _merge(targets: tf.Tensor, codec: Codec, trim_overlaps: bool) -> tf.Tensor:
    targets = tf.ensure_shape(graph.int32(targets), [None, None])
    ids, steps, track = shifts.read_shifts(targets, codec)
    has_ties = {"tie", "pitch", "program"} <= {values.type for values in codec.event_ranges}
    if has_ties:
        is_tie = graph.int32(ids == first_id(codec, "tie"))
        last_tie = tf.math.unsorted_segment_max(
            is_tie * tf.range(1, tf.size(ids) + 1), track, tf.shape(targets)[0]
        )
        in_section = tf.range(tf.size(ids)) < tf.gather(last_tie, track)
        steps = tf.where(in_section, -1, steps)

    # MT3's order: by track within a step, but the last track first within step 0.
    count = tf.shape(targets)[0]
    events = Timed(ids, steps, track).take(
        graph.order(steps * count + tf.where(steps == 0, count - 1 - track, track))
    )
    if trim_overlaps:
        events = trim_collisions(events, codec)
    section = events.take(graph.where(events.steps < 0))
    events = events.take(graph.where(events.steps >= 0))
    merged = shifts.write_shifts(events.ids, events.steps, codec)
    return tf.concat([_tie_section(section, codec), merged], 0) if has_ties else merged


def _tie_section(sections: Timed, codec: Codec) -> tf.Tensor:
    """Returns each note of the tracks' tie sections once, in order, and one tie if any had one."""
    ids, size = sections.ids, codec.num_classes
    is_program = graph.within(ids, codec.event_type_range("program"))
    is_tie = ids == first_id(codec, "tie")
    # A tie clears the program, and 0 stands for none, as under the flat grouping.
    program = graph.latest(ids * graph.int32(is_program), is_program | is_tie, 0)
    is_pitch = graph.within(ids, codec.event_type_range("pitch"))
    held = tf.unique(graph.select(program * size + ids, is_pitch)).y
    held = tf.gather(held, graph.order(held))
    pairs = tf.reshape(tf.stack([held // size, held % size], 1), [-1])
    return tf.concat([graph.select(pairs, pairs > 0), graph.select(ids, is_tie)[:1]], 0)
