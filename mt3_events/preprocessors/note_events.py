"""Turns notes into timed events and tie sections."""

import numpy as np
import tensorflow as tf

from mt3_events.event_codec import Codec
from mt3_events.notes import groupings, timing
from mt3_events.notes.columns import COLUMNS
from mt3_events.preprocessors import graph
from mt3_events.tokens import encodings
from mt3_events.tokens.note_codec import first_id, velocity_to_bin

_NEVER = 2**30
# A note's key is its order at equal times: drum, program and pitch, from the top bit.
_DRUM = 1 << 14


def notes_to_events_fn(
    codec: Codec,
    encoding: str = "notes_ties",
    grouping: groupings.GroupingLike = "full",
    index_frames: bool = True,
) -> graph.Preprocessor:
    """Returns a preprocessor that replaces `notes` with the events during the frames in `inputs`.

    `notes` is as from `Notes.to_array`; overlaps are trimmed here. `inputs` is a whole piece,
    unless `first_frame` and `ends_piece` say where it lies in one. The results, for
    `events_to_ids_fn` and `encode_and_index_events_fn`, are `event_types`, `event_values`,
    `event_steps` and `input_steps`, and with ties `state_events` and `input_state_event_indices`.

    Args:
        codec: From `build_codec`.
        encoding: `onsets`, `notes` or `notes_ties`.
        grouping: `full`, `midi_class`, `slakh`, `flat`, a table or its file.
        index_frames: If false, only the first frame is indexed. That is quicker, and is enough for
            an example that will not be cut further.
    """
    kind, group = encodings.get_encoding(encoding), groupings.get_grouping(grouping)
    types, values = _event_tables(codec, kind, group)

    def notes_to_events(features: graph.Example) -> graph.Example:
        features = dict(features)
        notes = tf.ensure_shape(features.pop("notes"), [None, len(COLUMNS)])
        first_frame = tf.cast(features.get("first_frame", 0), tf.int64)
        num_frames = tf.shape(features["inputs"], tf.int64)[0]
        frames = tf.range(num_frames) if index_frames else tf.zeros([1], tf.int64)
        frame_steps = graph.int32(timing.frame_to_step(first_frame + frames, codec))
        stop = graph.int32(timing.frame_to_step(first_frame + num_frames, codec))
        origin, stop = frame_steps[0], tf.where(features.get("ends_piece", True), _NEVER, stop)

        # Later notes can only trim what lies past the end.
        notes = graph.select(notes, _steps(notes[:, 0], codec) < stop)
        start, end, pitch, velocity, program, is_drum, _ = tf.unstack(notes, axis=1)
        key = graph.int32(pitch + 128 * program + _DRUM * is_drum if kind.offsets else pitch)
        if kind.offsets:
            end = tf.maximum(end, start + encodings.MIN_SECONDS)
            end = _trimmed_ends(start, end, key, group)
        else:
            end = start
        rows = graph.where((end > start if kind.offsets else True) & (_steps(end, codec) >= origin))
        rows = tf.gather(rows, graph.order(tf.gather(key, rows)))
        released = graph.select(rows, tf.gather(key, rows) < (_DRUM if kind.offsets else 0))

        # Offs come before ons and both are in key order, so a stable sort settles equal times.
        times = tf.concat([tf.gather(end, released), tf.gather(start, rows)], 0)
        order = graph.order(times)
        steps = _steps(tf.gather(times, order), codec)
        shown = graph.where((steps >= origin) & (steps < stop))
        source = tf.gather(order, shown)
        note = tf.gather(tf.concat([released, rows], 0), source)
        level = graph.int32(tf.gather(velocity, note)) * graph.int32(source >= tf.size(released))
        event_key = tf.gather(key, note)
        voice = event_key // 128
        event_types = tf.gather(types, voice)
        event_values = tf.stack(
            [tf.gather(values, voice), velocity_to_bin(level, codec), event_key % 128], 1
        )
        tokens = tf.where(event_types > 0)
        features |= {
            "event_types": tf.gather_nd(event_types, tokens),
            "event_values": tf.gather_nd(event_values, tokens),
            "event_steps": tf.gather(tf.gather(steps, shown), tokens[:, 0]) - origin,
            "input_steps": frame_steps - origin,
        }
        if kind.ties:
            # Pitched notes lead `rows`, so the first ons are those of the released notes.
            place, count = tf.math.invert_permutation(order), tf.size(released)
            off, on = place[:count], place[count : 2 * count]
            before = graph.count_below(steps, frame_steps)
            held = _held_ids(tf.gather(key, released), codec, group)
            if index_frames:
                moments = tf.range(
                    before[0], tf.maximum(before[-1] + 1, before[0] + tf.size(shown))
                )
                state, starts = _tie_sections(held, on, off, moments, codec)
                starts = tf.gather(starts, before - before[0])
            else:
                state = tf.reshape(graph.select(held, (on < before) & (before <= off)), [-1])
                state, starts = tf.concat([state, [first_id(codec, "tie")]], 0), tf.constant([0])
            features |= {"state_events": state, "input_state_event_indices": starts}
        return features

    return graph.preprocessor(notes_to_events)


def _event_tables(
    codec: Codec, kind: encodings.Encoding, group: groupings.Grouping
) -> tuple[np.ndarray, np.ndarray]:
    """Returns, by a key's drum and program bits, the three types (0 for none) and the program."""
    number = {values.type: index for index, values in enumerate(codec.event_ranges)}
    if kind.offsets:
        pitched = [number["program"] * group.written, number["velocity"], number["pitch"]]
        drum = [0, number["velocity"], number["drum"]]
    else:
        pitched = drum = [0, 0, number["pitch"]]
    return np.repeat(np.array([pitched, drum], np.int32), 128, 0), np.tile(group.programs, 2)


def _steps(seconds: tf.Tensor, codec: Codec) -> tf.Tensor:
    return graph.int32(tf.math.rint(seconds * codec.steps_per_second))


def _trimmed_ends(
    start: tf.Tensor, end: tf.Tensor, key: tf.Tensor, group: groupings.Grouping
) -> tf.Tensor:
    """The twin of `trim_overlaps`. A note that it would drop is left with no length."""
    voices = np.append(group.programs, np.arange(128, 256, dtype=np.int32)) * 128
    voice = tf.gather(voices, key // 128) + key % 128
    order = graph.order(voice, start, end)
    voice = tf.gather(voice, order)
    next_start = tf.where(
        voice == graph.following(voice, -1),
        graph.following(tf.gather(start, order), 0),
        tf.constant(np.inf, tf.float64),
    )
    return tf.minimum(end, tf.gather(next_start, tf.math.invert_permutation(order)))


def _held_ids(key: tf.Tensor, codec: Codec, group: groupings.Grouping) -> tf.Tensor:
    """Returns [notes, 1 or 2]: the ids with which a tie section names each note."""
    columns = [first_id(codec, "pitch") + key % 128]
    if group.written:
        columns.insert(0, tf.gather(first_id(codec, "program") + group.programs, key // 128))
    return tf.stack(columns, 1)


def _tie_sections(
    held: tf.Tensor, on: tf.Tensor, off: tf.Tensor, moments: tf.Tensor, codec: Codec
) -> tuple[tf.Tensor, tf.Tensor]:
    """Returns the tie section before each of a range of events, and where each section starts.

    A note is in the sections from the event after its note-on up to its note-off.
    """
    spans = tf.ragged.range(graph.count_below(moments, on + 1), graph.count_below(moments, off + 1))
    ids = tf.reshape(tf.gather(held, spans.value_rowids()), [-1])
    numbers = tf.range(tf.size(moments))
    section = tf.concat([tf.repeat(spans.values, held.shape[1]), numbers], 0)
    ids = tf.concat([ids, tf.fill(tf.shape(numbers), first_id(codec, "tie"))], 0)
    order = graph.order(section)
    return tf.gather(ids, order), graph.count_below(tf.gather(section, order), numbers)
