"""Turns a piece's notes into the tokens of its segments, on whole arrays.

This is the NumPy twin of the steps that the tasks run in a TensorFlow graph.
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

_ABSENT = -1


class _Rows(NamedTuple):
    """Events. `ids` is [events, 3]: a program, a velocity and a pitch, drum or tie, or _ABSENT."""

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
    """Returns one int32 array of event ids for each consecutive segment.

    Args:
        notes: The piece. Overlaps of one pitch are trimmed first.
        codec: From `build_codec`.
        segment_frames: The length of a segment, in frames of 8 ms.
        ties: Whether a segment opens with the notes that still sound. On unless `onsets_only`.
        onsets_only: Whether every note is a bare pitch.
        grouping: `full`, `midi_class`, `slakh`, `flat`, a table or its file.
        num_frames: The length of the audio. The segments then cover it exactly, and the last also
            takes any later events. By default they run to the last event; there is at least one.
    """
    check_count("segment_frames", segment_frames)
    encoding = encodings.get_encoding(encodings.encoding_name(ties, onsets_only))
    group = groupings.get_grouping(grouping)
    if encoding.offsets:
        notes = notes.replace(end=np.maximum(notes.end, notes.start + encodings.MIN_SECONDS))
        notes = trim_overlaps(notes, grouping)
        notes = notes[np.argsort(voice_keys(notes), kind="stable")]
        released = np.flatnonzero(~notes.is_drum)
    else:
        notes = notes[np.argsort(notes.pitch, kind="stable")]
        released = np.arange(0)
    on_ids = _onset_ids(notes, codec, encoding, group)
    off_ids = on_ids[released]
    if encoding.offsets:
        off_ids[:, 1] = first_id(codec, "velocity")

    # Offs come before ons and both are in the notes' order, so a stable sort settles equal times.
    times = np.concatenate([notes.end[released], notes.start])
    steps = np.rint(times * codec.steps_per_second).astype(np.int64)
    starts = _segment_starts(int(steps.max(initial=0)), codec, segment_frames, num_frames)
    segment = np.searchsorted(starts, steps, "right") - 1
    order = np.argsort(times, kind="stable")
    ids = np.concatenate([off_ids, on_ids])
    rows = _Rows(segment[order], (steps - starts[segment])[order], ids[order])

    if encoding.ties:
        off_segment, on_segment = np.split(segment, [len(released)])
        note, held_in = array_runs.ranges(on_segment[released] + 1, off_segment + 1)
        rows = _with_ties(rows, off_ids[note], held_in, len(starts), first_id(codec, "tie"))
    return _tokens(rows, len(starts), codec.max_shift_steps)


def _onset_ids(
    notes: Notes, codec: Codec, encoding: encodings.Encoding, group: groupings.Grouping
) -> np.ndarray:
    ids = np.full((len(notes), 3), _ABSENT, np.int32)
    ids[:, 2] = first_id(codec, "pitch") + notes.pitch
    if encoding.offsets:
        ids[:, 1] = first_id(codec, "velocity") + velocity_to_bin(notes.velocity, codec)
        if group.written:
            ids[:, 0] = first_id(codec, "program") + group.programs[notes.program]
        ids[notes.is_drum, 0] = _ABSENT
        ids[notes.is_drum, 2] = first_id(codec, "drum") + notes.pitch[notes.is_drum]
    return ids


def _segment_starts(
    last_step: int, codec: Codec, segment_frames: int, num_frames: int | None
) -> np.ndarray:
    """Returns the first step of each segment that the audio, or else the events, need."""
    if num_frames is not None:
        check_count("num_frames", num_frames)
        return timing.frame_to_step(np.arange(0, num_frames, segment_frames), codec)
    beyond = int((last_step + 2) * timing.FRAMES_PER_SECOND / codec.steps_per_second)
    starts = timing.frame_to_step(np.arange(0, beyond + 1, segment_frames), codec)
    return starts[starts <= last_step]


def _with_ties(
    rows: _Rows, held_ids: np.ndarray, held_in: np.ndarray, num_segments: int, tie: int
) -> _Rows:
    """Puts each segment's held notes, then the tie, ahead of its events."""
    ids = np.concatenate([held_ids, np.tile([_ABSENT, _ABSENT, tie], (num_segments, 1))])
    ids[:, 1] = _ABSENT
    opening = _Rows(np.append(held_in, np.arange(num_segments)), np.zeros(len(ids), int), ids)
    order = np.argsort(np.append(opening.segment, rows.segment), kind="stable")
    return _Rows(*(np.concatenate(pair)[order] for pair in zip(opening, rows, strict=True)))


def _tokens(rows: _Rows, num_segments: int, max_shift: int) -> list[np.ndarray]:
    """Writes each row as: whole shifts, a last shift and its ids, each repeated 0 or more times."""
    values = np.empty((len(rows.step), 5), np.int32)
    counts = np.empty(values.shape, np.int64)
    moves = (array_runs.opens_run(rows.step) | array_runs.opens_run(rows.segment)) & (rows.step > 0)
    whole, rest = np.divmod(rows.step - 1, max_shift)
    values[:, 0], counts[:, 0] = max_shift, whole * moves
    values[:, 1], counts[:, 1] = rest + 1, moves
    values[:, 2:], counts[:, 2:] = rows.ids, rows.ids != _ABSENT
    for state in (2, 3):
        at = np.flatnonzero(counts[:, state])
        counts[at, state] = array_runs.opens_run(values[at, state]) | array_runs.opens_run(
            rows.segment[at]
        )

    tokens = np.repeat(values.ravel(), counts.ravel())
    row_ends = np.append(0, np.cumsum(counts)[4::5])
    ends = row_ends[np.searchsorted(rows.segment, np.arange(num_segments + 1))].tolist()
    return [tokens[first:stop] for first, stop in itertools.pairwise(ends)]
