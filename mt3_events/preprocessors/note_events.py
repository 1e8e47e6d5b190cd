"""Turns notes into timed events and tie sections, in a graph.

This is the twin of `tokens/timeline.py`. Which tokens spell a note is stated in
`tokens/encodings.py`.
"""

from typing import NamedTuple

import numpy as np
import tensorflow as tf

from mt3_events.event_codec import Codec
from mt3_events.notes import groupings, timing
from mt3_events.notes.columns import COLUMNS, NUM_PITCHES, NUM_PROGRAMS
from mt3_events.preprocessors import graph, tie_sections
from mt3_events.preprocessors.spelling import FIRST_DRUM_KEY, UNWRITTEN, Speller
from mt3_events.tokens import encodings

# The time of an event that is not to be written. It lies before every window.
_NEVER = -1.0
_NO_VOICE = -1


class _Window(NamedTuple):
    """The steps that an example covers, counted from the start of the piece."""

    first_step: tf.Tensor
    stop_step: tf.Tensor
    frame_steps: tf.Tensor  # The step of each frame that is indexed, since `first_step`.


class _Notes(NamedTuple):
    """Notes as vectors, with times in seconds. `row` is each one's place in the example's table."""

    start: tf.Tensor
    end: tf.Tensor
    key: tf.Tensor
    row: tf.Tensor


def notes_to_events_fn(
    codec: Codec,
    encoding: str = "notes_ties",
    grouping: groupings.GroupingLike = "full",
    index_frames: bool = True,
) -> graph.Preprocessor:
    """Makes a preprocessor that replaces notes with the events during an example's audio.

    The preprocessor reads these features:

    - `notes`: float64 [notes, 7], as from `Notes.to_array`. Overlaps are trimmed here.
    - `inputs`: [frames, ...], the audio in frames of 8 ms. Only their number matters.
    - `first_frame` and `ends_piece`, if `inputs` is not a whole piece: where it starts in the
      piece, and whether it is the piece's end and so takes all later events too.
    - Or, in place of those three, the steps `first_step` and `stop_step` on the notes' clock.
    - In a mix, `num_windows` and the window of each note, `note_windows`.
    - Any `timed_tokens`: int32 [tokens, 3], the type, value and step of tokens that are no notes.

    It adds these int32 vectors, for `events_to_ids_fn` and `encode_and_index_events_fn`:

    - `event_types`, `event_values` and `event_steps`: for each token, the position of its type in
      `codec.event_ranges`, its value, and its step since the first frame. In a mix,
      `event_windows` too.
    - `input_steps`: the step of each frame since the first.
    - With ties, `state_events` and `input_state_event_indices`: the ids of tie sections, one after
      another, and for each frame where its section starts.

    Args:
        codec: Numbers the events. From `build_codec`.
        encoding: `onsets` (a bare pitch for each note), `notes` (note-ons and note-offs) or
            `notes_ties` (with tie sections too).
        grouping: Which programs count as one: `full` (none), `midi_class`, `slakh`, `flat` (all),
            a mapping from programs to those that replace them, or a table's file.
        index_frames: If false, only the first frame is indexed. That is quicker, and is enough for
            an example that will not be cut further. A mix, and `first_step`, need it false.

    Returns:
        A function from dataset to dataset.

    Raises:
        InputError: The encoding or the grouping is unknown, or the grouping's file is unreadable.
    """
    note_encoding = encodings.get_encoding(encoding)
    program_groups = groupings.get_grouping(grouping)
    if not program_groups.written:
        note_encoding = note_encoding.without_programs()
    speller = Speller(note_encoding, program_groups, codec)

    def notes_to_events(features: graph.Example) -> graph.Example:
        features = dict(features)
        if index_frames and features.keys() & {"first_step", "num_windows"}:
            raise ValueError("An example with first_step or num_windows needs index_frames=False")
        window = _pop_window(features, codec, index_frames)
        table = tf.ensure_shape(features.pop("notes"), [None, len(COLUMNS)])
        columns = dict(zip(COLUMNS, tf.unstack(table, axis=1), strict=True))
        notes = _in_key_order(columns, program_groups) if note_encoding.offsets else _hits(columns)

        # An event is the note-off of a note or, in the second half, its onset.
        times = tf.concat([notes.end, notes.start], 0)
        steps = graph.int32(tf.math.rint(times * codec.steps_per_second))
        events = graph.where((steps >= window.first_step) & (steps < window.stop_step))
        # Offs come before ons and both are in key order, so a stable sort settles equal times.
        events = tf.gather(events, graph.order(tf.gather(times, events)))
        event_steps = tf.gather(steps, events) - window.first_step

        num_notes = tf.size(notes.key)
        note = events % num_notes
        row = tf.gather(notes.row, note)
        velocity = graph.int32(tf.gather(columns["velocity"], row)) * (events // num_notes)
        types, values = speller.events(tf.gather(notes.key, note), velocity)
        written = tf.where(types != UNWRITTEN)  # [tokens, 2]: the event and the column of each.
        event_of_token = written[:, 0]
        features |= {
            "event_types": tf.gather_nd(types, written),
            "event_values": tf.gather_nd(values, written),
            "event_steps": tf.gather(event_steps, event_of_token),
            "input_steps": window.frame_steps,
        }
        note_windows = features.pop("note_windows", None)
        if note_windows is not None:
            features["event_windows"] = tf.gather(note_windows, tf.gather(row, event_of_token))
        if "timed_tokens" in features:
            features = _with_timed_tokens(features)
        if not note_encoding.ties:
            return features

        is_past = steps < window.first_step
        if index_frames:
            frame_events = graph.count_below(event_steps, window.frame_steps)
            return features | tie_sections.of_frames(
                notes.key, is_past, events, frame_events, speller
            )
        has_ended, has_begun = tf.split(is_past, 2)
        held = tf.where(has_begun & ~has_ended)
        held_keys = tf.gather_nd(notes.key, held)
        if note_windows is None:
            return features | tie_sections.of_start(held_keys, speller)
        held_windows = tf.gather(note_windows, tf.gather_nd(notes.row, held))
        return features | tie_sections.of_windows(
            held_keys, held_windows, features["num_windows"], speller
        )

    return graph.preprocessor(notes_to_events)


def _with_timed_tokens(features: graph.Example) -> graph.Example:
    """Puts an encoding's further tokens first, so that they come before the notes of their step."""
    types, values, steps = tf.unstack(features.pop("timed_tokens"), 3, axis=1)
    columns = {"event_types": types, "event_values": values, "event_steps": steps}
    if "event_windows" in features:
        columns["event_windows"] = tf.zeros_like(steps)
    return features | {key: tf.concat([first, features[key]], 0) for key, first in columns.items()}


def _pop_window(features: graph.Example, codec: Codec, index_frames: bool) -> _Window:
    """Works out which steps of the piece the example covers."""
    only_the_first = tf.constant([0])
    if "first_step" in features:
        first_step = graph.int32(features.pop("first_step"))
        return _Window(first_step, graph.int32(features.pop("stop_step")), only_the_first)

    first_frame = tf.cast(features.get("first_frame", 0), tf.int64)
    num_frames = tf.shape(features["inputs"], tf.int64)[0]
    first_step = graph.int32(timing.frame_to_step(first_frame, codec))
    stop_step = graph.int32(timing.frame_to_step(first_frame + num_frames, codec))
    stop_step = tf.where(features.get("ends_piece", True), timing.STEP_AFTER_ALL, stop_step)
    if not index_frames:
        return _Window(first_step, stop_step, only_the_first)
    frame_steps = graph.int32(timing.frame_to_step(first_frame + tf.range(num_frames), codec))
    return _Window(first_step, stop_step, frame_steps - first_step)


def _hits(columns: dict[str, tf.Tensor]) -> _Notes:
    """Returns notes that have no note-offs and no instruments, by pitch."""
    pitch = graph.int32(columns["pitch"])
    row = graph.order(pitch)
    start = tf.gather(columns["start"], row)
    return _Notes(start, tf.zeros_like(start) + _NEVER, tf.gather(pitch, row), row)


def _in_key_order(columns: dict[str, tf.Tensor], grouping: groupings.Grouping) -> _Notes:
    """Returns the notes by key, each ended where the next of its voice starts.

    A voice is a pitch and a grouped program. Sorted by voice, start and end, the last of the notes
    that start together is the longest. It stays, and only the note after it can cut it.
    """
    instrument = columns["program"] + NUM_PROGRAMS * columns["is_drum"]
    key = graph.int32(instrument * NUM_PITCHES + columns["pitch"])
    joins_programs = not np.array_equal(grouping.programs, np.arange(NUM_PROGRAMS))
    voice = _grouped(key, grouping) if joins_programs else key
    end = tf.maximum(columns["end"], columns["start"] + encodings.MIN_SECONDS)

    row = graph.order(voice, columns["start"], end)
    voice = tf.gather(voice, row)
    start = tf.gather(columns["start"], row)
    is_struck_again = voice == graph.following(voice, _NO_VOICE)
    next_start = tf.where(is_struck_again, graph.following(start, 0), np.float64("inf"))
    stays = next_start > start
    has_note_off = stays & (voice < FIRST_DRUM_KEY)
    never = np.float64(_NEVER)
    notes = _Notes(
        start=tf.where(stays, start, never),
        end=tf.where(has_note_off, tf.minimum(tf.gather(end, row), next_start), never),
        key=tf.gather(key, row) if joins_programs else voice,
        row=row,
    )
    if not joins_programs:
        return notes
    by_key = graph.order(notes.key)
    return _Notes(*(tf.gather(column, by_key) for column in notes))


def _grouped(key: tf.Tensor, grouping: groupings.Grouping) -> tf.Tensor:
    """Returns the keys with their programs grouped. Drum kits are not grouped."""
    drum_kits = np.arange(NUM_PROGRAMS, 2 * NUM_PROGRAMS, dtype=np.int32)
    first_keys = np.append(grouping.programs, drum_kits).astype(np.int32) * NUM_PITCHES
    return tf.gather(first_keys, key // NUM_PITCHES) + key % NUM_PITCHES
