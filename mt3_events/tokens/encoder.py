"""Turns a piece's notes into the tokens of its segments, on whole arrays.

This is the NumPy twin of the steps that the tasks run in a TensorFlow graph. Which tokens spell a
note is stated in `encodings.py`.
"""

import itertools
from typing import NamedTuple

import numpy as np

from mt3_events.base import array_runs
from mt3_events.base.errors import check_count
from mt3_events.event_codec import Codec
from mt3_events.notes import groupings, timing
from mt3_events.notes.columns import Notes
from mt3_events.notes.overlaps import trim_overlaps, voice_keys
from mt3_events.tokens import encodings
from mt3_events.tokens.note_codec import first_id, velocity_to_bin

_NO_TOKEN = -1


class _Events(NamedTuple):
    """Note-ons, note-offs, drum hits, held notes and ties, in the order in which they are written.

    Attributes:
        segment: [events], the segment of each.
        step: [events], its time since the start of that segment.
        ids: [events, width], its tokens, filled up with _NO_TOKEN.
    """

    segment: np.ndarray
    step: np.ndarray
    ids: np.ndarray


def encode(
    notes: Notes,
    codec: Codec,
    segment_frames: int = 256,
    ties: bool | None = None,
    *,
    onsets_only: bool = False,
    grouping: groupings.GroupingLike = "full",
    num_frames: int | None = None,
) -> list[np.ndarray]:
    """Turns a piece's notes into the event ids of its consecutive segments.

    Args:
        notes: The piece. Unless `onsets_only`, overlaps of one pitch and program are trimmed first.
        codec: Numbers the events. From `build_codec`.
        segment_frames: The length of a segment, in frames of 8 ms.
        ties: Whether a segment opens with the notes that still sound. On unless `onsets_only`.
        onsets_only: Whether every note is a bare pitch, with no velocity, program or note-off.
        grouping: Which programs count as one: `full` (none), `midi_class`, `slakh`, `flat` (all),
            a mapping from programs to those that replace them, or a table's file.
        num_frames: The length of the audio. The segments then cover it exactly, and the last also
            takes any later events. By default they run to the last event; there is at least one.

    Returns:
        An int32 vector of event ids for each segment. These are the codec's ids: a vocabulary
        turns them into a model's, and EOS is not among them.

    Raises:
        InputError: A length is not a positive integer, or the grouping is unknown or unreadable.
        ValueError: Both `ties` and `onsets_only` are true.

    Example:
        >>> import mt3_events as me
        >>> codec = me.build_codec(me.VocabularyConfig(num_velocity_bins=1))
        >>> notes = me.Notes(start=[0.5], end=[2.5], pitch=[60])
        >>> for segment in me.encode(notes, codec):
        ...     events = [codec.decode_event_index(index) for index in segment]
        ...     print(*(f"{event.type}:{event.value}" for event in events))
        tie:0 shift:50 program:0 velocity:1 pitch:60
        program:0 pitch:60 tie:0 shift:46 velocity:0 pitch:60
    """
    check_count("segment_frames", segment_frames)
    encoding = encodings.get_encoding(encodings.encoding_name(ties, onsets_only))
    program_groups = groupings.get_grouping(grouping)
    if not program_groups.written:
        encoding = encoding.without_programs()

    notes = _notes_to_write(notes, encoding, grouping)
    speller = _Speller(notes, program_groups, encoding, codec)
    released = np.flatnonzero(~notes.is_drum) if encoding.offsets else np.arange(0)

    times = np.concatenate([notes.end[released], notes.start])
    ids = np.concatenate([speller.note_offs(released), speller.onsets()])
    steps = np.rint(times * codec.steps_per_second).astype(np.int64)
    segment_starts = _segment_starts(int(steps.max(initial=0)), codec, segment_frames, num_frames)
    num_segments = len(segment_starts)
    segment = np.searchsorted(segment_starts, steps, "right") - 1
    steps_into_segment = steps - segment_starts[segment]

    # Offs come before ons and both are in the notes' order, so a stable sort settles equal times.
    order = np.argsort(times, kind="stable")
    events = _Events(segment[order], steps_into_segment[order], ids.take(order, axis=0))

    if encoding.ties:
        # A note is held from the segment after its note-on up to the segment of its note-off.
        off_segment, on_segment = np.split(segment, [len(released)])
        held, held_in = array_runs.ranges(on_segment[released] + 1, off_segment + 1)
        opening_ids = np.concatenate([speller.held(released[held]), speller.ties(num_segments)])
        opening_segment = np.append(held_in, np.arange(num_segments))
        events = _open_segments_with(opening_ids, opening_segment, events)

    for event_type in encoding.state_types:
        _erase_repeated_states(events, codec.event_type_range(event_type))
    return _write_segments(events, num_segments, codec.max_shift_steps)


def _notes_to_write(
    notes: Notes, encoding: encodings.Encoding, grouping: groupings.GroupingLike
) -> Notes:
    """Returns the notes that tokens can express, in the order that holds at equal times."""
    if not encoding.offsets:
        return notes[np.argsort(notes.pitch, kind="stable")]
    notes = notes.replace(end=np.maximum(notes.end, notes.start + encodings.MIN_SECONDS))
    notes = trim_overlaps(notes, grouping)
    return notes[np.argsort(voice_keys(notes), kind="stable")]


class _Speller:
    """Spells a piece's notes as an encoding says. Each method returns ids, as [events, width]."""

    def __init__(
        self, notes: Notes, grouping: groupings.Grouping, encoding: encodings.Encoding, codec: Codec
    ) -> None:
        self._encoding = encoding
        self._codec = codec
        self._drums = np.flatnonzero(notes.is_drum)
        self._width = max(map(len, (encoding.pitched_note, encoding.drum_hit, encoding.held_note)))
        self._fields = encodings.NoteFields(
            pitch=notes.pitch,
            # A codec for onsets need not have velocities.
            velocity_bin=velocity_to_bin(notes.velocity, codec) if encoding.offsets else None,
            program=grouping.programs.take(notes.program),
        )

    def onsets(self) -> np.ndarray:
        """Returns the note-on or the drum hit of every note."""
        ids = self._spell(self._encoding.pitched_note, self._fields)
        ids[self._drums] = self._spell(self._encoding.drum_hit, self._fields)[self._drums]
        return ids

    def note_offs(self, indices: np.ndarray) -> np.ndarray:
        """Returns the note-offs of the notes at these indices."""
        silenced = self._fields._replace(velocity_bin=0)
        return self._spell(self._encoding.pitched_note, silenced).take(indices, axis=0)

    def held(self, indices: np.ndarray) -> np.ndarray:
        """Returns the names in a tie section of the notes at these indices."""
        return self._spell(self._encoding.held_note, self._fields).take(indices, axis=0)

    def ties(self, count: int) -> np.ndarray:
        """Returns the token that closes a tie section, `count` times."""
        ids = np.full((count, self._width), _NO_TOKEN, np.int32)
        ids[:, 0] = first_id(self._codec, "tie")
        return ids

    def _spell(self, spelling: encodings.Spelling, fields: encodings.NoteFields) -> np.ndarray:
        ids = np.full((len(fields.pitch), self._width), _NO_TOKEN, np.int32)
        for column, token in enumerate(spelling):
            ids[:, column] = first_id(self._codec, token.event_type) + token.value(fields)
        return ids


def _segment_starts(
    last_step: int, codec: Codec, segment_frames: int, num_frames: int | None
) -> np.ndarray:
    """Returns the first step of each segment that the audio, or else the events, need."""
    if num_frames is not None:
        check_count("num_frames", num_frames)
        return timing.frame_to_step(np.arange(0, num_frames, segment_frames), codec)
    # Two steps to spare make up for all rounding; the segments that are too many are then cut.
    late_frame = int((last_step + 2) * timing.FRAMES_PER_SECOND / codec.steps_per_second)
    starts = timing.frame_to_step(np.arange(0, late_frame + 1, segment_frames), codec)
    return starts[starts <= last_step]


def _open_segments_with(ids: np.ndarray, segment: np.ndarray, events: _Events) -> _Events:
    """Puts each row of `ids` at step 0 of its segment, ahead of the events that are there."""
    segment = np.concatenate([segment, events.segment])
    step = np.concatenate([np.zeros(len(ids), int), events.step])
    ids = np.concatenate([ids, events.ids])
    order = np.argsort(segment, kind="stable")
    return _Events(segment[order], step[order], ids.take(order, axis=0))


def _erase_repeated_states(events: _Events, id_range: tuple[int, int]) -> None:
    """Erases, in place, each token of one type that equals the last such token in its segment."""
    first, last = id_range
    places = np.flatnonzero((events.ids >= first) & (events.ids <= last))
    segment = events.segment[places // events.ids.shape[1]]
    is_needed = array_runs.opens_run(events.ids.take(places)) | array_runs.opens_run(segment)
    events.ids.put(places[~is_needed], _NO_TOKEN)


def _write_segments(events: _Events, num_segments: int, max_shift: int) -> list[np.ndarray]:
    """Returns each segment's tokens, with shifts in front of each event whose step is new.

    Every event has the same slots: the largest shift, the shift for the remaining steps, and its
    ids. Each slot is repeated as often as it is needed, which may be never.
    """
    is_new_time = array_runs.opens_run(events.step) | array_runs.opens_run(events.segment)
    needs_shift = is_new_time & (events.step > 0)
    # One step is set aside, so that the remaining shift runs from 1 to max_shift and is never 0.
    num_largest_shifts, remainder = np.divmod(events.step - 1, max_shift)

    num_slots = 2 + events.ids.shape[1]
    slots = np.empty((len(events.step), num_slots), np.int32)
    slots[:, 0] = max_shift
    slots[:, 1] = remainder + 1
    slots[:, 2:] = events.ids
    repeats = np.empty(slots.shape, np.int64)
    repeats[:, 0] = np.where(needs_shift, num_largest_shifts, 0)
    repeats[:, 1] = needs_shift
    repeats[:, 2:] = events.ids != _NO_TOKEN
    tokens = np.repeat(slots.ravel(), repeats.ravel())

    tokens_before_event = np.append(0, np.cumsum(repeats)[num_slots - 1 :: num_slots])
    first_events = np.searchsorted(events.segment, np.arange(num_segments + 1))
    edges = tokens_before_event[first_events].tolist()
    return [tokens[first:stop] for first, stop in itertools.pairwise(edges)]
