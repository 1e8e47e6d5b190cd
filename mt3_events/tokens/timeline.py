"""Spells notes as events, and writes those as the tokens of segments, on whole arrays.

This is the NumPy twin of the graph steps in `preprocessors`. Which tokens spell a note is stated in
`encodings.py`. `encoder.py` decides which events go into which segment.
"""

import itertools
from typing import NamedTuple

import numpy as np

from mt3_events.base import array_runs
from mt3_events.event_codec import Codec
from mt3_events.notes import groupings
from mt3_events.notes.columns import Notes
from mt3_events.notes.overlaps import next_onsets, voice_keys
from mt3_events.tokens import encodings
from mt3_events.tokens.note_codec import first_id, velocity_to_bin

_NO_TOKEN = -1
_VOICE_BITS = 16


class Timeline:
    """The note-ons, note-offs and drum hits of some pieces of music, by piece and then by time.

    Args:
        notes: Those of all the pieces. Overlaps within a piece are trimmed here.
        piece_of_note: [notes], the number of each note's piece.
        codec: Numbers the events.
        encoding: Spells the notes.
        grouping: Which programs count as one.

    Attributes:
        pieces: [events], the piece of each event.
        steps: [events], its step.
        held_pieces: [held notes], the piece of each note that a tie section can name.
        on_steps: [held notes], the step of its note-on.
        off_steps: [held notes], the step of its note-off.
    """

    def __init__(
        self,
        notes: Notes,
        piece_of_note: np.ndarray,
        codec: Codec,
        encoding: encodings.Encoding,
        grouping: groupings.GroupingLike,
    ) -> None:
        program_groups = groupings.get_grouping(grouping)
        if not program_groups.written:
            encoding = encoding.without_programs()
        self._codec = codec
        self._encoding = encoding

        notes, piece_of_note = _notes_to_write(notes, piece_of_note, encoding, grouping)
        self._speller = _Speller(notes, program_groups, encoding, codec)
        released = np.flatnonzero(~notes.is_drum) if encoding.offsets else np.arange(0)
        times = np.concatenate([notes.end[released], notes.start])
        pieces = np.concatenate([piece_of_note[released], piece_of_note])
        ids = np.concatenate([self._speller.note_offs(released), self._speller.onsets()])
        steps = np.rint(times * codec.steps_per_second).astype(np.int64)

        self._released = released
        self.held_pieces = pieces[: len(released)]
        self.off_steps = steps[: len(released)]
        self.on_steps = steps[len(released) :][released]

        # Offs come before ons, each in the notes' order, so a stable sort settles equal times.
        order = np.lexsort((times, pieces))
        self.pieces = pieces[order]
        self.steps = steps[order]
        self._ids = ids.take(order, axis=0)

    def write(
        self,
        first_steps: np.ndarray,
        chosen: np.ndarray | slice,
        segment: np.ndarray,
        held: np.ndarray,
        held_in: np.ndarray,
    ) -> list[np.ndarray]:
        """Returns the int32 event ids of each segment.

        Args:
            first_steps: [segments], the step from which each segment's shifts count.
            chosen: The events to write.
            segment: The segment of each chosen event, in ascending order.
            held: The held notes that tie sections name, in ascending order.
            held_in: The segment whose tie section names each of those.
        """
        num_segments = len(first_steps)
        events = _Events(segment, self.steps[chosen] - first_steps[segment], self._ids[chosen])
        if self._encoding.ties:
            names = self._speller.held(self._released[held])
            opening_ids = np.concatenate([names, self._speller.ties(num_segments)])
            opening_segment = np.append(held_in, np.arange(num_segments))
            events = _open_segments_with(opening_ids, opening_segment, events)
        for event_type in self._encoding.state_types:
            _erase_repeated_states(events, self._codec.event_type_range(event_type))
        return _write_segments(events, num_segments, self._codec.max_shift_steps)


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


def _notes_to_write(
    notes: Notes, pieces: np.ndarray, encoding: encodings.Encoding, grouping: groupings.GroupingLike
) -> tuple[Notes, np.ndarray]:
    """Returns the notes that tokens can express, in the order of equal times, and their pieces."""
    if not encoding.offsets:
        order = np.argsort(notes.pitch, kind="stable")
        return notes[order], pieces[order]
    notes = notes.replace(end=np.maximum(notes.end, notes.start + encodings.MIN_SECONDS))
    struck_again = next_onsets(notes, pieces << _VOICE_BITS | voice_keys(notes, grouping))
    kept = np.flatnonzero(struck_again > notes.start)
    order = kept[np.argsort(voice_keys(notes)[kept], kind="stable")]
    return notes.replace(end=np.minimum(notes.end, struck_again))[order], pieces[order]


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
