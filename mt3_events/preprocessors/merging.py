"""Merges the run-length encoded targets of several tracks into one sequence."""

import tensorflow as tf

from mt3_events.event_codec import Codec
from mt3_events.preprocessors import graph, shifts
from mt3_events.preprocessors.collisions import BEFORE_SEGMENT, TimedTokens, trim_collisions
from mt3_events.tokens.note_codec import first_id

# No program token has this id, which is a shift's. The flat grouping writes no programs.
_NO_PROGRAM = 0


def merge_run_length_encoded_targets(targets: tf.Tensor, codec: Codec) -> tf.Tensor:
    """Merges the targets of several tracks into one sequence, in time order.

    The tracks' tie sections become one sorted section.

    Args:
        targets: Run-length encoded event ids, as [tracks, tokens], padded with 0. Redundant state
            changes must still be there, since the tracks change each other's state.
        codec: Numbers the events.

    Returns:
        An int32 vector of run-length encoded event ids, without padding.
    """
    return _merge_tracks(*_read_tracks(targets, codec), codec, trim_overlaps=False)


def merge_targets_fn(
    codec: Codec, feature_key: str = "targets", trim_overlaps: bool = False
) -> graph.Preprocessor:
    """Makes a preprocessor that merges the targets of several tracks, in time order.

    The tracks' tie sections become one sorted section. Within a step, the tracks take turns as in
    MT3, unless the example has the `target_order` that `encode_and_index_events_fn` gives a mix.
    Its events then come in the order of their exact times, as if they were of one piece.

    Args:
        codec: Numbers the events.
        feature_key: The feature that holds run-length encoded event ids: [tracks, tokens], padded
            with 0, or a vector in which a 0 closes each track. Redundant state changes must still
            be there, since the tracks change each other's state.
        trim_overlaps: Whether a note ends where another track starts one of its pitch and program.
            Of such notes that start in one step, the longest stays. The tracks must then hold
            notes with offsets.

    Returns:
        A function from dataset to dataset, which replaces the feature with an int32 vector.
    """

    def merge_targets(features: graph.Example) -> graph.Example:
        features = dict(features)
        features.pop("num_windows", None)
        tokens, num_tracks = _read_tracks(features[feature_key], codec)

        def by_track() -> tf.Tensor:
            return _merge_tracks(tokens, num_tracks, codec, trim_overlaps)

        if "target_order" not in features:
            return features | {feature_key: by_track()}
        ranks = features.pop("target_order")
        ranks = graph.select(ranks, ranks != 0)
        # A user's step may have added or removed ids since they were ranked.
        is_ranked = tf.size(ranks) == tf.size(tokens.ids)
        merged = tf.cond(is_ranked, lambda: _merge_ranked(tokens, ranks, codec), by_track)
        return features | {feature_key: tf.ensure_shape(merged, [None])}

    return graph.preprocessor(merge_targets)


def _read_tracks(targets: tf.Tensor, codec: Codec) -> tuple[TimedTokens, tf.Tensor]:
    """Returns the tokens of padded or closed tracks with their steps, and the number of tracks."""
    targets = graph.int32(targets)
    if targets.shape.rank != 1:
        padded = tf.pad(tf.ensure_shape(targets, [None, None]), [[0, 0], [0, 1]])
        # The running product is 1 up to and including the first 0.
        is_open = tf.math.cumprod(graph.int32(padded != shifts.END_OF_TRACK), 1, exclusive=True)
        targets = graph.select(padded, is_open)
    num_tracks = tf.reduce_sum(graph.int32(targets == shifts.END_OF_TRACK)) + 1
    return TimedTokens(*shifts.read_shifts(targets, codec)), num_tracks


def _merge_ranked(tokens: TimedTokens, ranks: tf.Tensor, codec: Codec) -> tf.Tensor:
    """Sorts the tokens by step and rank. Their notes were trimmed together, so none overlap."""
    order = graph.order(tokens.steps, ranks)
    if any(event_range.type == "tie" for event_range in codec.event_ranges):
        is_tie = tf.gather(tokens.ids, order) == first_id(codec, "tie")
        order = graph.select(order, ~(is_tie & graph.previous(is_tie, False)))
    return shifts.write_shifts(tf.gather(tokens.ids, order), tf.gather(tokens.steps, order), codec)


def _merge_tracks(
    tokens: TimedTokens, num_tracks: tf.Tensor, codec: Codec, trim_overlaps: bool
) -> tf.Tensor:
    """Sorts the tokens by step and track, and writes the shifts anew."""
    event_types = {event_range.type for event_range in codec.event_ranges}
    has_ties = {"tie", "pitch", "program"} <= event_types

    if has_ties:
        in_section = _in_tie_section(tokens, num_tracks, codec)
        tokens = tokens._replace(steps=tf.where(in_section, BEFORE_SEGMENT, tokens.steps))
    tokens = _in_time_order(tokens, num_tracks)
    if trim_overlaps:
        tokens = trim_collisions(tokens, codec)

    timed = tokens.take(graph.where(tokens.steps != BEFORE_SEGMENT))
    merged = shifts.write_shifts(timed.ids, timed.steps, codec)
    if not has_ties:
        return merged
    section_ids = graph.select(tokens.ids, tokens.steps == BEFORE_SEGMENT)
    return tf.concat([_merge_tie_sections(section_ids, codec), merged], 0)


def _in_tie_section(tokens: TimedTokens, num_tracks: tf.Tensor, codec: Codec) -> tf.Tensor:
    """Marks the tokens of each track up to and including its last tie."""
    places = tf.range(tf.size(tokens.ids))
    tie_places = tf.where(tokens.ids == first_id(codec, "tie"), places, -1)
    last_tie = tf.math.unsorted_segment_max(tie_places, tokens.track, num_tracks)
    return places <= tf.gather(last_tie, tokens.track)


def _in_time_order(tokens: TimedTokens, num_tracks: tf.Tensor) -> TimedTokens:
    """Sorts as MT3 does: by step and then by track, but with the last track first in step 0."""
    rank_in_step = tf.where(tokens.steps == 0, num_tracks - 1 - tokens.track, tokens.track)
    return tokens.take(graph.order(tokens.steps * num_tracks + rank_in_step))


def _merge_tie_sections(ids: tf.Tensor, codec: Codec) -> tf.Tensor:
    """Returns each note of the tracks' tie sections once, in order, and one tie if any had one."""
    is_program = graph.within(ids, codec.event_type_range("program"))
    is_pitch = graph.within(ids, codec.event_type_range("pitch"))
    is_tie = ids == first_id(codec, "tie")
    # A tie clears the program, so that the next track's section does not inherit it.
    program_changes = tf.where(is_program, ids, _NO_PROGRAM)
    program = graph.latest(program_changes, is_program | is_tie, default=_NO_PROGRAM)

    # A voice is the ids of a program and a pitch as one number, which sorts by both.
    base = codec.num_classes
    voices = tf.unique(graph.select(program * base + ids, is_pitch)).y
    voices = tf.gather(voices, graph.order(voices))
    held_ids = tf.reshape(tf.stack([voices // base, voices % base], 1), [-1])
    held_ids = graph.select(held_ids, held_ids != _NO_PROGRAM)
    return tf.concat([held_ids, graph.select(ids, is_tie)[:1]], 0)
