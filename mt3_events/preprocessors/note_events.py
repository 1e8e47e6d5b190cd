"""Turns notes into timed events and tie sections, in a graph.

This is the twin of `tokens/encoder.py`. Which tokens spell a note is stated in
`tokens/encodings.py`.
"""

from typing import NamedTuple

import numpy as np
import tensorflow as tf

from mt3_events.event_codec import Codec
from mt3_events.notes import groupings, timing
from mt3_events.notes.columns import COLUMNS
from mt3_events.preprocessors import graph, trimming
from mt3_events.tokens import encodings
from mt3_events.tokens.note_codec import first_id, velocity_to_bin

# A note's key is `instrument * 128 + pitch`, where the instrument is the program, plus 128 for
# drums. Keys sort as events at equal times must: drums last, then by program and pitch.
_NUM_PITCHES = 128
_NUM_PROGRAMS = 128
_FIRST_DRUM_KEY = _NUM_PROGRAMS * _NUM_PITCHES

_STEP_AFTER_ALL = 2**30
# Type 0 is the shift, which is no part of a note, so it can mark a token that is not written.
_UNWRITTEN = 0


class _Window(NamedTuple):
    """The steps that an example covers, counted from the start of the piece."""

    first_step: tf.Tensor
    stop_step: tf.Tensor
    frame_steps: tf.Tensor  # The step of each frame that is indexed.


class _Notes(NamedTuple):
    """Notes as vectors, with times in seconds."""

    start: tf.Tensor
    end: tf.Tensor
    key: tf.Tensor
    velocity: tf.Tensor


class _Timeline(NamedTuple):
    """The events of notes: first the note-off of each released note, then the onset of each note.

    Attributes:
        note: For each event, the index of its note.
        released: The indices of the notes that have a note-off.
        time_order: The indices of the events, by time.
        steps: The steps of the events, by time.
        in_window: The places in `time_order` and `steps` of the events that lie in the window.
    """

    note: tf.Tensor
    released: tf.Tensor
    time_order: tf.Tensor
    steps: tf.Tensor
    in_window: tf.Tensor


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

    It adds these int32 vectors, for `events_to_ids_fn` and `encode_and_index_events_fn`:

    - `event_types`, `event_values` and `event_steps`: for each token, the position of its type in
      `codec.event_ranges`, its value, and its step since the first frame.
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
            an example that will not be cut further.

    Returns:
        A function from dataset to dataset.

    Raises:
        InputError: The encoding or the grouping is unknown, or the grouping's file is unreadable.
    """
    note_encoding = encodings.get_encoding(encoding)
    program_groups = groupings.get_grouping(grouping)
    if not program_groups.written:
        note_encoding = note_encoding.without_programs()
    speller = _Speller(note_encoding, program_groups, codec)

    def notes_to_events(features: graph.Example) -> graph.Example:
        features = dict(features)
        window = _locate_window(features, codec, index_frames)
        notes = _read_notes(features.pop("notes"), window, note_encoding, codec)
        if note_encoding.offsets:
            notes = _trim_overlaps(notes, program_groups)
        timeline = _order_events(notes, window, note_encoding, codec)
        features |= _event_features(notes, timeline, window, speller)
        if note_encoding.ties:
            features |= _tie_features(notes, timeline, window, speller, index_frames)
        return features

    return graph.preprocessor(notes_to_events)


class _Speller:
    """Spells notes, given by their keys and velocities, as an encoding says."""

    def __init__(
        self, encoding: encodings.Encoding, grouping: groupings.Grouping, codec: Codec
    ) -> None:
        self.codec = codec
        self._encoding = encoding
        self._program_of_instrument = np.tile(grouping.programs, 2)

        # Every event has a column for each token of a pitched note, and then for each of a drum
        # hit. Its instrument decides which of the two sets of columns is written.
        type_numbers = {
            event_range.type: number for number, event_range in enumerate(codec.event_ranges)
        }
        pitched = [type_numbers[token.event_type] for token in encoding.pitched_note]
        drum = [type_numbers[token.event_type] for token in encoding.drum_hit]
        pitched_row = pitched + [_UNWRITTEN] * len(drum)
        drum_row = [_UNWRITTEN] * len(pitched) + drum
        self._types_of_instrument = np.repeat(
            np.array([pitched_row, drum_row], np.int32), _NUM_PROGRAMS, axis=0
        )

    def events(self, key: tf.Tensor, velocity: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        """Returns the types and the values of the events' tokens, each as [events, columns]."""
        instrument = key // _NUM_PITCHES
        fields = self._fields(key, instrument, velocity_to_bin(velocity, self.codec))
        columns = self._encoding.pitched_note + self._encoding.drum_hit
        values = tf.stack([token.value(fields) for token in columns], 1)
        return tf.gather(self._types_of_instrument, instrument), values

    def held_ids(self, key: tf.Tensor) -> tf.Tensor:
        """Returns the ids with which a tie section names each note, as [notes, tokens]."""
        fields = self._fields(key, key // _NUM_PITCHES, velocity_bin=None)
        columns = [
            first_id(self.codec, token.event_type) + token.value(fields)
            for token in self._encoding.held_note
        ]
        return tf.stack(columns, 1)

    def _fields(
        self, key: tf.Tensor, instrument: tf.Tensor, velocity_bin: tf.Tensor | None
    ) -> encodings.NoteFields:
        program = tf.gather(self._program_of_instrument, instrument)
        return encodings.NoteFields(key % _NUM_PITCHES, velocity_bin, program)


def _to_steps(seconds: tf.Tensor, codec: Codec) -> tf.Tensor:
    return graph.int32(tf.math.rint(seconds * codec.steps_per_second))


def _locate_window(features: graph.Example, codec: Codec, index_frames: bool) -> _Window:
    """Works out which steps of the piece the frames in `inputs` cover."""
    first_frame = tf.cast(features.get("first_frame", 0), tf.int64)
    num_frames = tf.shape(features["inputs"], tf.int64)[0]
    frames = tf.range(num_frames) if index_frames else tf.zeros([1], tf.int64)
    frame_steps = graph.int32(timing.frame_to_step(first_frame + frames, codec))
    stop_step = graph.int32(timing.frame_to_step(first_frame + num_frames, codec))
    stop_step = tf.where(features.get("ends_piece", True), _STEP_AFTER_ALL, stop_step)
    return _Window(frame_steps[0], stop_step, frame_steps)


def _read_notes(
    table: tf.Tensor, window: _Window, encoding: encodings.Encoding, codec: Codec
) -> _Notes:
    """Returns the notes of a [notes, 7] table that start before the window's end.

    Later notes could only trim what lies past the end, so they do not matter.
    """
    table = tf.ensure_shape(table, [None, len(COLUMNS)])
    table = graph.select(table, _to_steps(table[:, 0], codec) < window.stop_step)
    start, end, pitch, velocity, program, is_drum, _ = tf.unstack(table, axis=1)
    if not encoding.offsets:
        return _Notes(start, start, graph.int32(pitch), velocity)
    key = graph.int32(pitch + _NUM_PITCHES * program + _FIRST_DRUM_KEY * is_drum)
    return _Notes(start, tf.maximum(end, start + encodings.MIN_SECONDS), key, velocity)


def _trim_overlaps(notes: _Notes, grouping: groupings.Grouping) -> _Notes:
    """Trims the notes that overlap once their programs are grouped. Drums are not grouped."""
    drum_instruments = np.arange(_NUM_PROGRAMS, 2 * _NUM_PROGRAMS, dtype=np.int32)
    first_voice_of_instrument = np.append(grouping.programs, drum_instruments) * _NUM_PITCHES
    first_voice = tf.gather(first_voice_of_instrument, notes.key // _NUM_PITCHES)
    voice = first_voice + notes.key % _NUM_PITCHES

    trimmed = trimming.trim_overlaps(voice, notes.start, notes.end)
    key = tf.gather(notes.key, trimmed.kept)
    velocity = tf.gather(notes.velocity, trimmed.kept)
    return _Notes(trimmed.start, trimmed.end, key, velocity)


def _order_events(
    notes: _Notes, window: _Window, encoding: encodings.Encoding, codec: Codec
) -> _Timeline:
    """Puts in order the events of the notes that have not ended before the window."""
    played = graph.where(_to_steps(notes.end, codec) >= window.first_step)
    played = tf.gather(played, graph.order(tf.gather(notes.key, played)))
    if encoding.offsets:
        released = graph.select(played, tf.gather(notes.key, played) < _FIRST_DRUM_KEY)
    else:
        released = tf.zeros([0], tf.int32)

    # Offs come before ons and both are in key order, so a stable sort settles equal times.
    times = tf.concat([tf.gather(notes.end, released), tf.gather(notes.start, played)], 0)
    time_order = graph.order(times)
    steps = _to_steps(tf.gather(times, time_order), codec)
    return _Timeline(
        note=tf.concat([released, played], 0),
        released=released,
        time_order=time_order,
        steps=steps,
        in_window=graph.where((steps >= window.first_step) & (steps < window.stop_step)),
    )


def _event_features(
    notes: _Notes, timeline: _Timeline, window: _Window, speller: _Speller
) -> graph.Example:
    """Returns the type, value and step of each token in the window, and the frames' steps."""
    event = tf.gather(timeline.time_order, timeline.in_window)
    event_steps = tf.gather(timeline.steps, timeline.in_window)
    note = tf.gather(timeline.note, event)
    is_note_off = event < tf.size(timeline.released)
    velocity = tf.where(is_note_off, 0, graph.int32(tf.gather(notes.velocity, note)))

    types, values = speller.events(tf.gather(notes.key, note), velocity)
    written = tf.where(types != _UNWRITTEN)  # [tokens, 2]: the event and the column of each.
    return {
        "event_types": tf.gather_nd(types, written),
        "event_values": tf.gather_nd(values, written),
        "event_steps": tf.gather(event_steps, written[:, 0]) - window.first_step,
        "input_steps": window.frame_steps - window.first_step,
    }


def _tie_features(
    notes: _Notes, timeline: _Timeline, window: _Window, speller: _Speller, index_frames: bool
) -> graph.Example:
    """Returns the tie sections, and where that of each indexed frame starts.

    Time is counted in events here: moment n is when n events have passed. A note is held from the
    moment after its note-on up to the moment of its note-off.
    """
    # Drums sort last, so the first onsets are those of the released notes, in the same order.
    num_released = tf.size(timeline.released)
    event_moments = tf.math.invert_permutation(timeline.time_order)
    off = event_moments[:num_released]
    on = event_moments[num_released : 2 * num_released]
    frame_moments = graph.count_below(timeline.steps, window.frame_steps)
    held_ids = speller.held_ids(tf.gather(notes.key, timeline.released))
    tie = first_id(speller.codec, "tie")

    if index_frames:
        # As in `encode_and_index_events`, there is a section for each event and for the last frame.
        first = frame_moments[0]
        stop = tf.maximum(frame_moments[-1] + 1, first + tf.size(timeline.in_window))
        sections, section_starts = _tie_sections(held_ids, on, off, tf.range(first, stop), tie)
        frame_starts = tf.gather(section_starts, frame_moments - first)
    else:
        is_held = (on < frame_moments) & (frame_moments <= off)
        sections = tf.concat([tf.reshape(graph.select(held_ids, is_held), [-1]), [tie]], 0)
        frame_starts = tf.constant([0])
    return {"state_events": sections, "input_state_event_indices": frame_starts}


def _tie_sections(
    held_ids: tf.Tensor, on: tf.Tensor, off: tf.Tensor, moments: tf.Tensor, tie: int
) -> tuple[tf.Tensor, tf.Tensor]:
    """Returns the tie sections of consecutive moments as one vector, and where each starts.

    Each note is listed once for every section that holds it, and the ties are listed after all
    notes. A stable sort by section then leaves each section's notes in order, and its tie last.
    """
    sections_of_note = tf.ragged.range(
        graph.count_below(moments, on + 1), graph.count_below(moments, off + 1)
    )
    note_ids = tf.reshape(tf.gather(held_ids, sections_of_note.value_rowids()), [-1])
    section_of_note_id = tf.repeat(sections_of_note.values, held_ids.shape[1])
    all_sections = tf.range(tf.size(moments))

    ids = tf.concat([note_ids, tf.fill(tf.shape(all_sections), tie)], 0)
    section = tf.concat([section_of_note_id, all_sections], 0)
    order = graph.order(section)
    return tf.gather(ids, order), graph.count_below(tf.gather(section, order), all_sections)
